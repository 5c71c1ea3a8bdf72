"""How quick the People and Log pages are in Chromium: `python -m tools.bench_pages [PEOPLE]`.

The log is full: a year of attempts and changes, and a busy day today. Each figure is from an act to its
result on the page. The service runs on threads of this process, whose processor time is given.
"""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from iriscap import Reader, Register
from iriscap.access.timekeeping import wall_time
from iriscap.config import Config
from iriscap.service.api import Api
from iriscap.service.console import password
from iriscap.service.console.server import serving
from iriscap.service.console.settings import Endpoint
from iriscap.store import Line
from iriscap.store.audit import KEPT_LINES
from iriscap.store.records import new_id
from tools.bench_console import PASSWORD
from tools.crowd import grow

LINES_TODAY = 1000


def fill_log(register: Register, people: int) -> None:
    now, total = wall_time(), 2 * KEPT_LINES
    for start in range(0, total, 1000):
        with register.store.writing():
            for number in range(start, start + 1000):
                days_ago = 0 if number >= total - LINES_TODAY else 1 + 364 * (1 - number / total)
                event, outcome = ("identify", "accepted") if number % 2 else ("set", "done")
                name = f"crowd-{number // 2 % people}"
                register.store.audit.add(
                    Line(new_id(), now - timedelta(days_ago), True, event, outcome, name)
                )


def browse(page: Page, register: Register, people: int) -> None:
    def timed(what: str, act: Callable[[], object], selector: str) -> None:
        start_s, processor_s = time.perf_counter(), time.process_time()
        act()
        page.locator(selector).first.wait_for()
        seconds = time.perf_counter() - start_s, time.process_time() - processor_s
        print(f"{what:44}{seconds[0] * 1000:9.0f} ms{seconds[1] * 1000:9.0f} ms", flush=True)

    def go(name: str) -> Callable[[], object]:
        return lambda: page.evaluate("name => location.hash = name", name)

    page.goto("/#self-test")
    page.locator("#sign-in [name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.locator("#tester").wait_for()
    last, find, who = (
        f"crowd-{people - 1}",
        page.get_by_label("Find a name"),
        page.locator("#log-filter [name=search]"),
    )
    print(f"{'':44}{'On the page':>12}{'Service':>12}")
    timed("People, first after a start", go("people"), "#everyone tr")
    timed("Finding one of them", lambda: find.fill(last), f"#everyone :text-is('{last}')")
    timed("Everyone again", lambda: find.fill(""), "#everyone :text-is('crowd-0')")
    timed("A change from elsewhere", lambda: register.suspend("crowd-0"), "#everyone :text-is('Suspended')")
    timed("The log, with today at a glance", go("log"), "#lines tr")
    timed("Part of a name, in the whole log", lambda: who.fill("owd-777"), "#lines :text-is('crowd-777')")
    what = page.locator("#log-filter [name=outcome]")
    who.fill("")
    page.locator("#lines :text-is('Suspended')").wait_for()
    timed("An outcome that no line has", lambda: what.select_option("fault"), "#lines > p")
    timed("10 s of following an idle reader", lambda: page.wait_for_timeout(10_000), "#state")


def main(people: int) -> None:
    with TemporaryDirectory() as folder:
        os.environ["IRISCAP_HOME"] = folder
        password.store(PASSWORD)
        with Register.open(folder) as register:
            grow(register, people)
            fill_log(register, people)
        with (
            Reader.simulated(Config(rig="gs16"), folder=folder, paced=True) as reader,
            serving(Api(reader), Endpoint(port=0)) as console,
            sync_playwright() as playwright,
        ):
            threading.Thread(target=reader.run, daemon=True).start()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            browse(browser.new_page(base_url=console.url), reader.register, people)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) == 2 else 10_000)
