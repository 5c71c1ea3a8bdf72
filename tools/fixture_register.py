"""Write the fixture of the current stored format: `python -m tools.fixture_register`.

Run it once for each new format. The fixtures of earlier formats stay as they are.
"""

from pathlib import Path

from iriscap import Register, sim
from iriscap.access import acting
from iriscap.access.site_policy import SitePolicy
from iriscap.formats import pixels
from iriscap.iris import find_eye
from iriscap.store.records import Codes
from iriscap.store.schema import MIGRATIONS


def main() -> None:
    folder = Path(__file__).parents[1] / "tests" / "store" / "fixtures" / f"format-{len(MIGRATIONS)}"
    folder.mkdir(parents=True)
    with Register.open(folder) as register, acting("keeper"):
        SitePolicy(groups=("lab",)).keep(register.store)
        for seed, name in enumerate(["visitor-1", "訪問者-2"], 1):
            enrolled, probe = (sim.Person(seed).eye_image(side="left", shot=shot) for shot in (0, 1))
            register.enrol("removed", enrolled)
            register.remove("removed")
            register.enrol(name, enrolled, groups=["lab"] if seed == 2 else [])
            register.verify(name, probe)
            # As if from an encoder that is gone, so that the test never depends on today's bits.
            register.store.people.put_codes(register.person(name).id, Codes("0", b"", [b"outdated"]))
            (folder / f"probe-{seed}.png").write_bytes(pixels.encode(find_eye(probe).image, "PNG"))
        register.verify("visitor-1", probe)
        register.configure(time_zone="Europe/Oslo")
        register.enrol("renamed", sim.Person(3).eye_image(side="left"), consent="Signed form")
        register.enrol("renamed", sim.Person(3).eye_image(side="right"), replace=True)
        register.amend("renamed", valid_from="2020-01-01", valid_until="2099-12-31 18:00", note="A note")
        register.amend("renamed", hours="Fri 22:00-02:00", member_number="007")
        register.rename("renamed", "with terms")
        register.suspend("with terms")
        register.backup(folder / "backup", "the fixture's passphrase")


if __name__ == "__main__":
    main()
