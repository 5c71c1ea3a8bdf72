"""What to order for the recommended build: the netlist's components, and everything round them."""

from itertools import groupby
from typing import NamedTuple

from hw.netlist import COMPONENTS


class Order(NamedTuple):
    part: str
    number: str
    """The maker's number or the standard's. A star marks one that was not confirmed in any source."""
    quantity: int = 1


_BY_LABEL = {
    "SFH 4715AS": Order("Infrared LED, OSRAM SFH 4715AS, and no other", "Q65111A6857"),
    "1R": Order("Resistor, 1 Ω, 1%, 0.6 W, and never less", "Vishay MRS25000C1008FCT00"),
    "47R": Order("Resistor, 47 Ω, 1%, 0.6 W", "Vishay MRS25000C4709FCT00 *"),
    "100R": Order("Resistor, 100 Ω", "Vishay MRS25000C1000FCT00 *"),
    "330R": Order("Resistor, 330 Ω", "Vishay MRS25000C3300FCT00 *"),
    "10k": Order("Resistor, 10 kΩ", "Vishay MRS25000C1002FCT00 *"),
    "510k": Order("Resistor, 510 kΩ", "Vishay MRS25000C5103FCT00 *"),
    "2.2u": Order("Film capacitor, 2.2 µF, 10%, 5 mm pitch", "WIMA MKS2B042201F00KSSD"),
    "0.1u": Order("Film capacitor, 0.1 µF, 5 mm pitch", "WIMA MKS2C031001A00KSSD"),
    "AO3400A": Order("N-channel MOSFET, SOT-23", "Alpha & Omega AO3400A"),
    "74HC123": Order("Dual timer, DIP-16", "Texas Instruments CD74HC123E"),
    "1N4007": Order("Diode", "1N4007"),
    "the Pi": Order("Stacking socket, 2 x 20", "Samtec ESQ-120-14-G-D"),
    "to the head": Order("Connector, 8 pins", "JST B8B-XH-A"),
    "green": Order("Green LED, 3 mm", "Vishay TLHG4400"),
    "buzzer": Order("Buzzer with its own oscillator, 3 to 5 V, 12 mm", "Adafruit 1536"),
    "button": Order("Push button for a 12 mm hole", "E-Switch PV5S64011 *"),
}

_OTHERS = [
    Order("Raspberry Pi 4 Model B, 4 GB", "Adafruit 4296"),
    Order("Its power supply, 5.1 V, 3 A", "Adafruit 4298 *"),
    Order("microSD card, 32 GB", "SanDisk SDSQQNR-032G *"),
    Order("High Quality Camera with C-mount adapter", "Adafruit 4561"),
    Order("Lens, 16 mm, C-mount", "Adafruit 4562"),
    Order("Camera ribbon, 15 pins, 610 mm", "Adafruit 1731"),
    Order("Band-pass filter, 850 nm, 40 nm wide, 25 mm across", "Thorlabs FBH850-40"),
    Order("Cold mirror for 0°, 25.4 mm across", "Thorlabs M254C00"),
    Order("Bare aluminium star, 20 mm, with OSLON Black pads", "Any maker's", 2),
    Order("Driver board: two layers, 1.6 mm, 35 µm of copper", "[board.zip](files/board.zip)"),
    Order("Plug for J2", "JST XHP-8 *"),
    Order("Its crimp contacts", "JST SXH-001T-P0.6", 8),
    Order("Stranded cable, 8 cores of 24 AWG, 1 m", "Any network patch lead"),
    Order("PETG filament, black, 1 kg", "Any maker's"),
    Order("Matt black spray paint with carbon pigment", "Krylon 1602 *"),
    Order("Nylon screw, M2.5 x 10, for the stars", "ISO 7045 *", 4),
    Order("Screw, M2.5 x 16, for the camera", "ISO 7045 *", 4),
    Order("Screw, M2.5 x 6, for the driver board", "ISO 7045 *", 4),
    Order("Nut, M2.5", "ISO 4032 *", 12),
    Order("Spacer, M2.5, 6 mm, for the camera", "Any maker's", 4),
    Order("Pillar, M2.5, 14 mm, with a 15 mm stud, between the Pi and the board", "Any maker's", 4),
    Order("Screw, M3 x 12, for the hood, the carrier and the lid", "ISO 7045 *", 10),
    Order("Nut, M3", "ISO 4032 *", 6),
    Order("Bolt, M5 x 20, for the hinge", "ISO 4762 *", 2),
    Order("Locking nut, M5", "ISO 10511 *", 2),
    Order("For a wall: rubber washer, M5, 1.5 mm thick", "Any maker's", 2),
    Order("For a wall: screw, 4 mm, with its plug", "Any maker's", 4),
    Order("For the handheld: power bank, 5 V, 3 A, within 108 x 54 x 27 mm", "Anker A1246 *"),
    Order("For the handheld: short USB-C lead with a right-angled plug", "Any maker's"),
]


def order_list() -> list[Order]:
    components = sorted(COMPONENTS.values(), key=lambda each: list(_BY_LABEL).index(each.label))
    orders = []
    for label, alike in groupby(components, lambda each: each.label):
        names, order = [each.name for each in alike], _BY_LABEL[label]
        orders.append(Order(f"{order.part} ({', '.join(names)})", order.number, len(names)))
    return orders + _OTHERS
