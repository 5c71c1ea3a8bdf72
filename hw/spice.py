"""The netlist as an ngspice deck, whole or with one failure, and the light that it then gives."""

import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from hw import design
from hw.netlist import COMPONENTS, GPIO, TIMER_PINS, Component, Kind

Span = tuple[float, float]
"""The seconds at which a pin goes high, and low again."""

_EDGE_S = 5e-5
_SHORT_OHM = 1e-3
_LEDS = [each.name for each in COMPONENTS.values() if each.kind is Kind.INFRARED_LED]

# These model what each part does, and are not the makers' own. An infrared LED is two junctions in series.
# Half a 74HC123 holds its capacitor empty until it is triggered, and ends its pulse when that has charged.
_MODELS = """
.model diode D
.model green D is=1e-18 n=2
.model mosfet NMOS vto=1 kp={kp}
* This diode drops 0.051 V at 0.4 A.
.model sharp D is=1e-9 n=0.1 rs={slope / 2}
.subckt junction a k
D1 a knee sharp
V1 knee k {knee / 2 - 0.051}
.ends
.subckt timer a b r q c rc vcc
Bgo go 0 V = high(V(b)) * high(V(r)) * (1 - high(V(a)))
Bempty rc c I = V(rc, c) * (1 - V(go)) / 10
Bq out 0 V = V(vcc) * V(go) * (1 - high(1.65 + 50 * (V(rc, c) - 3.3 * (1 - exp(-factor)))))
Rq out q 50
.ends
.func high(x) {(1 + tanh(10 * (x - 1.65))) / 2}
.options rshunt=1e9 cshunt=1e-11 method=gear reltol=1e-4
"""


@dataclass(frozen=True)
class Corner:
    """The values that vary from one unit to the next."""

    supply_v: float
    resistors: float
    """As a share of their marked value."""
    wiring_ohm: float
    led_knee_v: float
    led_slope_ohm: float
    mosfet_kp: float


TYPICAL = Corner(design.SUPPLY_V, 1, 0.2, design.LED_KNEE_V, design.LED_SLOPE_OHM, 15)
BRIGHTEST = Corner(
    design.HIGHEST_SUPPLY_V, 1 - design.RESISTOR_TOLERANCE, 1e-3, design.LED_LEAST_DROP_V, 0.01, 500
)


@dataclass(frozen=True)
class Failure:
    """One component's pin come open, or two of its nets shorted."""

    component: str
    open_pin: int | None = None
    shorted: tuple[str, str] | None = None


@dataclass(frozen=True)
class Trace:
    seconds: np.ndarray
    right_a: np.ndarray
    """The mean current in the LED's two junctions, to which its light is proportional."""
    left_a: np.ndarray


def single_failures() -> Iterator[Failure]:
    """Shorts within J2 stand for those in the cable too, and shorts within U1 for its stuck outputs."""
    for each in COMPONENTS.values():
        yield from (Failure(each.name, open_pin=pin) for pin, net in enumerate(each.nets, 1) if net)
        nets = {*each.nets} - {""}
        if each.kind is Kind.INFRARED_LED:
            nets.add(f"{each.name}_middle")
        yield from (Failure(each.name, shorted=pair) for pair in combinations(sorted(nets), 2))


def deck(corner: Corner, right: Sequence[Span], left: Sequence[Span], failures: Sequence[Failure]) -> str:
    opened = {(each.component, each.open_pin) for each in failures}
    lines = [
        "iriscap's LED driver",
        f".param knee={corner.led_knee_v} slope={corner.led_slope_ohm} kp={corner.mosfet_kp}",
        f".param factor={design.TIMING_FACTOR}",
        _MODELS,
        f"V5 pi_5V 0 {corner.supply_v}",
        "V3 pi_3V3 0 3.3",
        "V0 pi_GND 0 0",
        *_gpio(GPIO["right_led"], _waveform(right)),
        *_gpio(GPIO["left_led"], _waveform(left)),
        *_gpio(GPIO["status_led"], "3.3"),
        *_gpio(GPIO["buzzer"], "3.3"),
    ]
    for each in COMPONENTS.values():
        nodes = [
            _node(net, each) if net and (each.name, pin) not in opened else f"{each.name}_{pin}"
            for pin, net in enumerate(each.nets, 1)
        ]
        lines += _elements(each, nodes, corner)
    for number, failure in enumerate(failures):
        if failure.shorted:
            ends = (_node(net, COMPONENTS[failure.component]) for net in failure.shorted)
            lines.append(f"Rshort{number} {' '.join(ends)} {_SHORT_OHM}")
    return "\n".join(lines)


def simulate(
    corner: Corner,
    seconds: float,
    right: Sequence[Span] = (),
    left: Sequence[Span] = (),
    failures: Sequence[Failure] = (),
) -> Trace:
    """The LEDs' currents while their pins are high in these spans."""
    probes = " ".join(f"(i(V{name}a)+i(V{name}b))/2" for name in _LEDS)
    control = (
        f".control\ntran {seconds / 500} {seconds}\nset wr_singlescale\nwrdata trace {probes}\nquit\n.endc"
    )
    with TemporaryDirectory() as folder:
        Path(folder, "deck").write_text(f"{deck(corner, right, left, failures)}\n{control}\n.end\n")
        run = subprocess.run(["ngspice", "-b", "deck"], cwd=folder, capture_output=True, text=True)
        output = Path(folder, "trace")
        trace = Trace(*np.loadtxt(output, unpack=True)) if output.exists() else None
    if trace is None or trace.seconds[-1] < 0.999 * seconds:
        raise RuntimeError(f"ngspice did not finish with {failures}:\n{run.stderr}")
    return trace


def _node(net: str, component: Component) -> str:
    """A net has one node on the board and another in the head. The cable joins the two."""
    in_head = component.kind in (Kind.INFRARED_LED, Kind.STATUS_LED, Kind.BUZZER, Kind.BUTTON)
    return f"head_{net}" if in_head else f"board_{net}"


def _gpio(net: str, volts: str) -> list[str]:
    return [f"V{net} drive_{net} 0 {volts}", f"R{net} drive_{net} pi_{net} 30"]


def _waveform(spans: Sequence[Span]) -> str:
    corners = (f"{on} 0 {on + _EDGE_S} 3.3 {off} 3.3 {off + _EDGE_S} 0" for on, off in spans)
    return f"PWL(0 0 {' '.join(corners)})"


def _elements(component: Component, nodes: list[str], corner: Corner) -> list[str]:
    name, joined = component.name, " ".join(nodes)
    match component.kind:
        case Kind.RESISTOR:
            return [f"{name} {joined} {component.value * corner.resistors}"]
        case Kind.CAPACITOR:
            return [f"{name} {joined} {component.value}"]
        case Kind.DIODE | Kind.STATUS_LED:
            return [f"D{name} {joined} {'diode' if component.kind is Kind.DIODE else 'green'}"]
        case Kind.BUZZER | Kind.BUTTON:  # Drawing next to nothing, they leave the most for the LEDs.
            return [f"R{name} {joined} 1e6"]
        case Kind.MOSFET:
            gate, source, drain = nodes
            return [f"M{name} {drain} {gate} {source} {source} mosfet", f"C{name} {gate} {source} 1n"]
        case Kind.INFRARED_LED:
            middle = _node(f"{name}_middle", component)
            return [
                *(f"V{name}a {nodes[0]} {name}_a 0", f"X{name}a {name}_a {middle} junction"),
                *(f"V{name}b {middle} {name}_b 0", f"X{name}b {name}_b {nodes[1]} junction"),
            ]
        case Kind.TIMER:
            at = dict(zip(TIMER_PINS, nodes, strict=True))
            halves = (" ".join(at[half + pin] for pin in ("A", "B", "R", "Q", "C", "RC")) for half in "12")
            return [f"X{name}{i} {pins} {at['VCC']} timer" for i, pins in enumerate(halves)]
        case Kind.HEADER | Kind.SOCKET:
            far, ohms = (
                ("pi", _SHORT_OHM) if component.kind is Kind.HEADER else ("head", corner.wiring_ohm / 2)
            )
            wires = enumerate(zip(component.nets, nodes, strict=True))
            return [f"R{name}_{pin} {node} {far}_{net} {ohms}" for pin, (net, node) in wires if net]
