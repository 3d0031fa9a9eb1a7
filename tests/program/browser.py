"""A page as Chromium shows it, through its debugging protocol on a pair of pipes."""

import json
import subprocess
from pathlib import Path

from tools import needs_program

FLAGS = "--headless --no-sandbox --disable-gpu --user-data-dir=profile --remote-debugging-pipe"
FLAGS += " --allow-file-access-from-files --disable-background-networking"
FLAGS += " '--host-resolver-rules=MAP * ~NOTFOUND'"
QUESTION = """({
    text: document.body.innerText,
    tags: [...document.querySelectorAll("*")].map(each => each.localName),
    pictures: [...document.images].map(each => Math.min(each.naturalWidth, each.width)),
    moments: [...document.querySelectorAll("#moments li")].map(each => each.innerText),
})"""
PLAYING = """(async (times, [x, y]) => {
    const video = document.querySelector("video"), colours = [];
    const next = name => new Promise(done => video.onerror = video[name] = done);
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    video.playbackRate = 4;
    video.play();
    await next("onended");
    const has_ended = video.ended;
    for (const time of video.error ? [] : times) {
        video.currentTime = time;
        await next("onseeked");
        canvas.drawImage(video, -x, -y);
        colours.push([...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)]);
    }
    return {has_ended, colours, error: video.error?.message ?? null};
})"""


class Browser:
    def __init__(self, process):
        self.process, self.received, self.unread = process, [], b""

    def wait_for(self, key, value):
        while not (found := [each for each in self.received if each.get(key) == value]):
            more = self.process.stdout.read1()
            assert more, "the browser has ended"
            *messages, self.unread = (self.unread + more).split(b"\0")
            self.received += map(json.loads, messages)
        return found[0]

    def ask(self, method, session=None, **params):
        request = {"id": len(self.received), "method": method, "params": params}
        self.process.stdin.write(json.dumps(request | (session or {})).encode() + b"\0")
        self.process.stdin.flush()
        return self.wait_for("id", request["id"])["result"]


def ask_browser(path, question):
    """The answer, and the `requests` that the page makes for anything outside itself."""
    needs_program("chromium")
    address = Path(path).resolve().as_uri()
    command = f"exec chromium {FLAGS} 3<&0 4>&1 </dev/null >/dev/null 2>&1"
    with subprocess.Popen(
        command, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        browser = Browser(process)
        tab = browser.ask("Target.createTarget", url="about:blank")
        session = browser.ask("Target.attachToTarget", flatten=True, **tab)
        browser.ask("Network.enable", session)
        browser.ask("Page.navigate", session, url=address)
        loaded = "new Promise(done => document.readyState == 'complete' ? done() : onload = done)"
        browser.ask("Runtime.evaluate", session, expression=loaded, awaitPromise=True)
        answer = browser.ask(
            "Runtime.evaluate", session, expression=question, returnByValue=True, awaitPromise=True
        )
        browser.ask("Browser.close")
    sent = [
        each["params"]["request"]["url"]
        for each in browser.received
        if each.get("method") == "Network.requestWillBeSent"
    ]
    sent.remove(address)
    return answer["result"]["value"] | {
        "requests": [url for url in sent if not url.startswith("data:")]
    }


def shown_by_browser(path):
    return ask_browser(path, QUESTION)


def played_by_browser(path, times, point):
    """It plays the video to its end, and then seeks to each time for the colour at that point."""
    Path("player.html").write_text(f"<video muted src={path}></video>")
    return ask_browser("player.html", f"{PLAYING}({times}, {list(point)})")
