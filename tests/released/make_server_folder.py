"""Makes COMMIT-server.zip: the folder of a server that a release ran, with what that release pulled from it.

Run it with the release's qads on the path: `python make_server_folder.py COMMIT-server.zip`.
"""

import os
import socket
import sys
import tempfile
import zipfile
from pathlib import Path

import httpx

from qads.annotate import pull, push, serve
from qads.schemas import Labelling, Post, Session, Turn

PASSWORD = "a long enough password"


def chat(name, turns):
    return Session(id=name, turns=[Turn(role="PD"[n % 2], text=f"{name} 第{n}句") for n in range(turns)])


def sign_up(invitation, email):
    person = httpx.Client(base_url=invitation.partition("/user/")[0], trust_env=False, timeout=600)
    person.get(invitation)
    form = {"email": email, "password": PASSWORD, "csrfmiddlewaretoken": person.cookies["csrftoken"]}
    assert person.post(invitation, data=form).status_code == 302
    return person


def label(person, link, **buttons):
    task = person.get(f"/api/projects/{link.split('/')[-2]}/next/").raise_for_status().json()
    rest = "C" if "clauses" in task["data"]["record"] else "O"
    buttons = {f"tag_{place}": rest for place in range(len(task["data"]["rows"]))} | buttons
    result = [
        {"from_name": name, "to_name": "doc", "type": "choices", "value": {"choices": [choice]}}
        for name, choice in buttons.items()
    ]
    person.post(f"/api/tasks/{task['id']}/annotations/", json={"result": result, "lead_time": 30}).raise_for_status()


def fill(studio, folder):
    ann, bo = (sign_up(studio.invite(), f"{name}@example.org") for name in ("ann", "bo"))
    link = push([chat("short", 4), chat("long", 60)], overlap=2, studio=studio).link
    label(ann, link, tag_0="Q", tag_1="A0")
    label(bo, link, tag_0="Q", tag_3="A0")
    label(ann, link, tag_2="Q", tag_5="A2")
    disputed = chat("short", 4)
    disputed.annotations = [Labelling(by=by, tags=list(tags), links=[]) for by, tags in (("a", "QOOO"), ("b", "OOOO"))]
    label(bo, push([disputed], review=True, studio=studio).link, tag_0="Q", tag_1="A0", tag_3="A0")
    post = Post(id="post", clauses=["周六去，", "要预约吗？"])
    label(ann, push([post], studio=studio).link, tag_1="Q", links_0="→1")
    pull(folder / "pulled.jsonl", studio=studio)
    pull(folder / "pulled-posts.jsonl", project="qads posts", studio=studio)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QADS_STUDIO_DIR"], folder = scratch, Path(scratch)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with serve(port=port) as running:
            fill(running.studio, folder)
        with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(folder.iterdir()):
                if file.is_file() and file.suffix != ".log":
                    archive.write(file, file.name)
