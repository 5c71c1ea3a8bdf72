"""Print the configured outputs at rest, as config.txt takes them. `release-pins` reads the same lines."""

from iriscap.config import Config


def rest_lines(config: Config) -> list[str]:
    pins, relay = config.pins, config.relay
    outputs = sorted((pins.right_led, pins.left_led, pins.status_led, pins.buzzer))
    lines = [f"gpio={','.join(map(str, outputs))}=op,dl"]
    if relay:
        lines.insert(0, f"gpio={relay.pin}=op,{'dl' if relay.active_high else 'dh'}")
    return lines


if __name__ == "__main__":
    print(*rest_lines(Config.load()), sep="\n")
