"""Print the configured outputs at rest, as config.txt takes them. `release-pins` reads the same lines."""

from iriscap.config import Config

RELAY_PIN = 26


def rest_lines(config: Config) -> list[str]:
    pins = config.pins
    outputs = {pins.right_led, pins.left_led, pins.status_led, pins.buzzer, RELAY_PIN} - {pins.button}
    return [f"gpio={','.join(map(str, sorted(outputs)))}=op,dl"]


if __name__ == "__main__":
    print(*rest_lines(Config.load()), sep="\n")
