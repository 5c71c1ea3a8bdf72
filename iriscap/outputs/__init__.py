"""What a press drives: a relay, an access panel over OSDP, an MQTT broker, or an `Output` of your own."""

from iriscap.outputs.output import Event, Host, Output, is_grant

__all__ = ["Event", "Host", "Output", "is_grant"]
