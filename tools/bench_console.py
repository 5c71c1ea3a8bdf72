"""Time and memory of the service with a full register: `python -m tools.bench_console [PEOPLE]`.

Each rig is served by a process of its own, whose frames come from files, so that the figures hold none of the
simulator's drawing. This process is the browser: it puts the service through every kind of job.
"""

import json
import os
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from iriscap import Reader
from iriscap.config import Config
from iriscap.reader import warm
from iriscap.service import client
from iriscap.service import run as service
from iriscap.service.console import password
from iriscap.service.console.settings import Endpoint
from tools.bench_service import filmed_rigs, play_film

PASSWORD = "for a benchmark"
VIEWS = 20
LOADED_BY_A_DOOR = ("cli.main", "site.sync", "outputs.osdp", "outputs.mqtt")


def serve(rig_name: str, folder: Path) -> None:
    def open_reader() -> Reader:
        return play_film(Reader.simulated(Config(rig=rig_name), folder=folder, paced=True), folder)

    for module in LOADED_BY_A_DOOR:
        import_module(f"iriscap.{module}")
    service.run(open_reader, Endpoint(port=0))


def browse(url: str, process: Path) -> str:
    import httpx

    def processor_ms() -> float:
        user, system = (process / "stat").read_text().split()[13:15]
        return 1000 * (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    with httpx.Client(base_url=url, timeout=120, trust_env=False) as web:
        token = web.post("/session", json={"password": PASSWORD}).json()["token"]
        web.headers["Authorization"] = f"Bearer {token}"
        assert "result" in json.loads(
            web.post("/api/enrol", json={"name": "visitor-1"}).text.splitlines()[-1]
        )
        sizes: list[int] = []
        start_ms = processor_ms()
        while len(sizes) < VIEWS:
            if (view := web.post("/api/preview")).json()["ready"]:
                sizes.append(len(view.content))
            time.sleep(0.1)
        watched_ms = processor_ms()
        web.get("/api/people").raise_for_status()
        list_ms = processor_ms() - watched_ms
        assert all(web.post("/api/press").json()["matched"] for _ in range(5))
        web.post("/api/self_test", json={}).raise_for_status()
        Path(client.call("record", bursts=3)["file"]).unlink()
        web.post("/api/remove", json={"name": "visitor-1"}).raise_for_status()
    peak_mb = int((process / "status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    view_ms = (watched_ms - start_ms) / VIEWS
    return f"{view_ms:9.0f} ms{max(sizes) / 1000:9.0f} kB{list_ms:9.0f} ms{peak_mb:9.0f} MB"


def main(people: int) -> None:
    warm()  # As the installer does: a process that compiles the kernels needs far more memory.
    with TemporaryDirectory() as folder:
        os.environ["IRISCAP_HOME"] = folder
        password.store(PASSWORD)
        print(f"{'Rig':10}{'A view':>12}{'Its size':>12}{'People':>12}{'Peak':>12}", flush=True)
        for name in filmed_rigs(Path(folder), people):
            command = [sys.executable, "-m", "tools.bench_console", name, folder]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as served:
                try:
                    url = next(line for line in served.stderr or () if "http" in line).split()[-1]
                    print(f"{name:10}{browse(url, Path(f'/proc/{served.pid}'))}", flush=True)
                finally:
                    served.terminate()


if __name__ == "__main__":
    if len(sys.argv) == 3:
        serve(sys.argv[1], Path(sys.argv[2]))
    else:
        main(int(sys.argv[1]) if len(sys.argv) == 2 else 1000)
