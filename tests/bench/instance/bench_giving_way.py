"""How long a dev check waits while another team's dev run holds the only slot."""

from contextlib import closing

import docker

from tests.bench.support.measuring import Measurement
from tests.support.servers import images, services
from tests.support.servers.instances import Instance

ITEM_SECONDS = 5
SLOW = f"""
import json, sys, time
for line in sys.stdin:
    time.sleep({ITEM_SECONDS})
    print(json.dumps({{"id": json.loads(line)["id"], "agent": "a", "step": 0}}), flush=True)
"""
WAIT = """
import time
from pathlib import Path
from tests.support.servers.services import wait_for
from tests.support.site import make_member, submit_archive
archive, users = Path("image.tar").read_bytes(), [make_member(), make_member("bo", "Boas")]
dev = submit_archive(users[0], archive, dev_only=True).runs.filter(kind="dev").first()
wait_for(dev.predictions.exists, 120, "the dev run's first item")
checks = submit_archive(users[1], archive, dev_only=True).runs.filter(kind="check")
began = time.monotonic()
wait_for(checks.exclude(state="queued").exists, 120, "the other team's check")
waited = time.monotonic() - began
assert dev.predictions.count() < dev.item_count
print(waited)
"""


def measure(folder):
    services.program("docker")
    with services.docker_engine() as address, closing(docker.DockerClient(address)) as client:
        image = images.script_image(client, images.import_python_base(client), SLOW)
        (folder / "image.tar").write_bytes(b"".join(client.api.get_image(image)))
        site = Instance(folder, DOCKER_HOST=address, CAUSAL_ITEMS=100)
        site.json("setup", "--no-download")
        with site.serving("--slots", 1):
            waited = site.python(WAIT.replace("image.tar", str(folder / "image.tar")))
    what = "the wait of another team's dev check, against one item's time"
    yield Measurement(what, waited / ITEM_SECONDS, 1, "x", f"{waited:.1f} s, at {ITEM_SECONDS} s")
