"""Peak memory of the service with a full register: `python -m tools.bench_memory [PEOPLE]`.

Each figure is a process of its own that serves the socket and the console, and is put through every job.
As a door, it has every extra imported and reads its frames from files, as a driver copies them. As a
simulator, it is `iriscap run --sim` itself, and draws them.
"""

import os
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from iriscap.service import client
from iriscap.service import run as service
from iriscap.service.console import password
from iriscap.service.console.settings import Endpoint

if TYPE_CHECKING:
    from iriscap import Reader

PASSWORD = "for a benchmark"
EXTRAS = ("cli.main", "site.sync", "outputs.osdp", "outputs.mqtt")


def serve_as_door(folder: Path) -> None:
    def open_reader() -> "Reader":
        from iriscap.cli import readers
        from tools.bench_service import play_film

        for module in EXTRAS:
            import_module(f"iriscap.{module}")
        return play_film(readers.open_reader(simulated=True), folder)

    service.run(open_reader, Endpoint(port=0))


def work(url: str) -> None:
    import httpx

    with httpx.Client(base_url=url, timeout=300, trust_env=False) as web:
        token = web.post("/session", json={"password": PASSWORD}).json()["token"]
        web.headers["Authorization"] = f"Bearer {token}"
        client.call("present", person=1)
        client.call("enrol", name="visitor-1")
        while not web.post("/api/preview").json()["ready"]:
            time.sleep(0.1)
        for page in ("people", "log"):
            web.get(f"/api/{page}").raise_for_status()
        assert all(web.post("/api/press").json()["matched"] for _ in range(5))
        for stranger in (2, 3, 4, None, 1):
            client.call("present", person=stranger, glasses=True)
            client.call("press")
        web.post("/api/self_test", json={}).raise_for_status()
        Path(client.call("record", bursts=3)["file"]).unlink()
        client.call("remove", name="visitor-1")
        client.call("unlock")


def peak_of(*arguments: str) -> str:
    with subprocess.Popen([sys.executable, "-m", *arguments], stderr=subprocess.PIPE, text=True) as served:
        try:
            work(next(line for line in served.stderr or () if "http" in line).split()[-1])
            status = Path(f"/proc/{served.pid}/status").read_text()
        finally:
            served.terminate()
    return f"{int(status.partition('VmHWM:')[2].split()[0]) / 1024:9.0f} MB"


def main(people: int) -> None:
    from iriscap.reader import warm
    from tools.bench_service import filmed_rigs

    warm()  # As the installer does: a process that compiles the kernels needs far more.
    with TemporaryDirectory() as home:
        os.environ["IRISCAP_HOME"] = home
        password.store(PASSWORD)
        print(f"{'Rig':10}{'Door':>12}{'Simulator':>12}", flush=True)
        for name in filmed_rigs(folder := Path(home, "simulator"), people):
            Path(home, "config.toml").write_text(f'rig = "{name}"\n')
            door = peak_of("tools.bench_memory", "door", str(folder))
            print(f"{name:10}{door}{peak_of('iriscap', 'run', '--sim', '--console-port', '0')}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        serve_as_door(Path(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if len(sys.argv) == 2 else 1000)
