"""Screen recordings of made-up private text, by Chromium, with the place of each character.

As a program, it writes a page that scrolls all the time to the file that it is given.
"""

import base64
import html
import json
import random
import re
import string
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from common import ffmpeg

WIDTH, HEIGHT, RATE, COLUMNS = 1280, 720, 30, 4
WORDS = """the a of to and in for with we you it is was will can should not this that from by on at
please thanks meeting report invoice project review release schedule budget customer delivery update
server deploy branch staging draft tomorrow Monday quarter design office attached question access
account order payment contract version feedback timeline migration dashboard results""".split()
FONTS = ["Inter", "DejaVu Sans", "Liberation Sans", "Liberation Serif"]
MONOSPACED = ["DejaVu Sans Mono", "Liberation Mono"]
THEMES = [("#fff", "#202124", "#f1f3f4"), ("#1e1f22", "#dbdee1", "#2b2d31")]

# It lists each visible character of each frame as its span's number, or 0, and its rectangle.
MEASURE = """
const truth = [...document.querySelectorAll(".frame")].map(frame => {
    const origin = frame.getBoundingClientRect(), view = frame.querySelector(".view");
    const walker = document.createTreeWalker(frame, NodeFilter.SHOW_TEXT), all = [];
    for (let node; (node = walker.nextNode());) {
        const clip = (view.contains(node) ? view : frame).getBoundingClientRect();
        const span = +(node.parentElement.dataset.span ?? 0), range = new Range();
        for (let i = 0; i < node.length; i++) {
            range.setStart(node, i), range.setEnd(node, i + 1);
            const r = [...range.getClientRects()].pop();
            if (!r || !node.data[i].trim()) continue;
            const left = Math.max(r.left, clip.left), right = Math.min(r.right, clip.right);
            const top = Math.max(r.top + 0.2 * r.height, clip.top);
            const bottom = Math.min(r.bottom - 0.15 * r.height, clip.bottom);
            if (right - left >= 1 && bottom - top >= 2)
                all.push([span, left - origin.x, top - origin.y, right - origin.x,
                          bottom - origin.y].map(Math.round));
        }
    }
    return all;
});
document.querySelector("#truth").textContent = JSON.stringify(truth);
"""


class Writer:
    """Makes prose and secrets, and numbers the secrets from 1."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.secrets: list[str] = []

    def of(self, alphabet: str, count: int) -> str:
        return "".join(self.random.choices(alphabet, k=count))

    def digits(self, count: int) -> str:
        return self.of("23456789", 1) + self.of(string.digits, count - 1)

    def token(self, count: int) -> str:
        return self.of(string.ascii_letters + string.digits, count)

    def prose(self, least: int, most: int) -> str:
        return " ".join(self.random.choices(WORDS, k=self.random.randint(least, most)))

    def email(self) -> str:
        first, second, host = (self.random.choice(WORDS[23:]).lower() for _ in range(3))
        name = self.random.choice(
            [f"{first}.{second}", first + self.digits(2), f"{first}_{second}"]
        )
        return f"{name}@{host}.{self.random.choice(['example', 'example.com', 'example.org'])}"

    def phone(self) -> str:
        shape = self.random.choice(["+1 # # #4", "(#) #-#4", "#-#-#4", "+44 20 #4 #4", "0# #4 #"])
        return re.sub("#4?", lambda found: self.digits(2 + len(found[0])), shape)

    def card(self) -> str:
        body = self.random.choice(["4", "52"]) + self.digits(14)
        total = sum(sum(divmod(int(d) * (2 - i % 2), 10)) for i, d in enumerate(body[:15]))
        return self.random.choice([" ", "-", ""]).join(
            re.findall("....", f"{body[:15]}{-total % 10}")
        )

    def ip(self) -> str:
        if self.random.random() < 0.25:
            return "2001:db8:" + ":".join(self.of("0123456789abcdef", 4) for _ in range(6))
        return ".".join(str(self.random.randint(1, 254)) for _ in range(4))

    def key(self) -> str:
        return self.random.choice(
            [
                "ghp_" + self.token(36),
                "AKIA" + self.token(16).upper(),
                "sk-" + self.token(40),
                "sk_live_" + self.token(24),
                self.of("0123456789abcdef", 32),
                self.token(32),
            ]
        )

    def password(self) -> str:
        return self.random.choice(WORDS[23:]) + self.digits(2) + self.of("!#%*", 1) + self.token(3)

    def span(self, text: str) -> str:
        self.secrets.append(text)
        return f'<span data-span="{len(self.secrets)}">{html.escape(text)}</span>'

    def sentence(self) -> str:
        makers: list[Callable[[], str]] = [self.email, self.email, self.phone, self.card, self.ip]
        secret = self.span(self.random.choice([*makers, self.key])())
        return f"{self.prose(3, 12).capitalize()} {secret} {self.prose(2, 9)}."

    def command(self) -> str:
        makers: list[Callable[[], str]] = [
            lambda: f"export API_TOKEN={self.span(self.key())}",
            lambda: f"DB_PASSWORD={self.span(self.password())}",
            lambda: f"ping {self.span(self.ip())}",
            lambda: f'curl -H "Authorization: Bearer {self.span(self.token(90))}" https://example.com/v1',
            lambda: f"psql postgres://admin:{self.span(self.password())}@localhost/main",
            lambda: f"git config user.email {self.span(self.email())}",
            lambda: f"open https://example.com/reset?token={self.span(self.token(14))}&amp;lang=en",
        ]
        return self.random.choice(makers)()

    def assignment(self) -> str:
        makers = {
            "api_key": self.key,
            "password": self.password,
            "host": self.ip,
            "owner": self.email,
        }
        name = self.random.choice(list(makers))
        return f'    {name} = "{self.span(makers[name]())}"'

    def private_key(self) -> str:
        rows = [base64.b64encode(self.random.randbytes(48)).decode() for _ in range(4)]
        body = "\n".join(self.span(row) for row in rows)
        return f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"


@dataclass
class Page:
    body: str
    prompt: str  # before what is typed
    typed: str
    font: str


def mail(w: Writer) -> Page:
    letters = [
        f"<p><b>{w.prose(2, 4).title()}</b><br>From: {w.span(w.email())}<br>"
        f"{w.prose(8, 25)}. {w.sentence()}</p>"
        for _ in range(9)
    ]
    return Page("".join(letters), "To: ", w.email(), w.random.choice(FONTS))


def chat(w: Writer) -> Page:
    messages = [
        f'<p class="bubble" style="margin-left: {index % 2 * 40}%">'
        f"{w.sentence() if w.random.random() < 0.6 else w.prose(2, 14)} "
        f"<small>{w.random.randint(10, 23)}:{w.random.randint(10, 59)}</small></p>"
        for index in range(16)
    ]
    typed = w.random.choice([w.phone, w.card])()
    return Page("".join(messages), "you can use ", typed, w.random.choice(FONTS))


def terminal(w: Writer) -> Page:
    rows = [
        f"dev@box:~/app$ {w.command()}\n2026-03-{w.random.randint(10, 28)} INFO {w.prose(2, 7)}\n"
        f"-rw-r--r-- 1 dev dev {w.digits(4)} src/{w.prose(1, 1)}_{w.prose(1, 1)}.c"
        for _ in range(13)
    ]
    rows.insert(5, w.private_key())
    text = "<pre>" + "\n".join(rows) + "</pre>"
    return Page(text, "dev@box:~/app$ login ", w.key(), w.random.choice(MONOSPACED))


def editor(w: Writer) -> Page:
    blocks = [
        f"def {'_'.join(w.prose(3, 4).lower().split())}(request, timeout=30):\n"
        f'    <span style="color: #6a9955"># {w.prose(3, 8)}</span>\n{w.assignment()}\n'
        f"    return client.get{w.prose(3, 4).title().replace(' ', '')}(request)\n"
        for _ in range(10)
    ]
    text = "<pre>" + "\n".join(blocks) + "</pre>"
    return Page(text, "password = ", w.password(), w.random.choice(MONOSPACED))


KINDS = {"mail": mail, "chat": chat, "terminal": terminal, "editor": editor}


@dataclass
class Recording:
    path: Path
    secrets: list[str]
    # For each distinct picture: the frames that show it, and its characters as MEASURE lists them.
    pictures: list[tuple[range, list[list[int]]]]


def script_of(w: Writer, typed: str) -> list[tuple[int, float, int, int]]:
    """Each step has the page's scroll, its zoom, the characters typed, and its frames."""
    steps, offset = [(0, 1.0, 0, 20)], 0
    for speed in 3, 9, 18, 30, 38, 38, 30, 18, 9, 3:
        offset += speed + w.random.randint(0, 3)
        steps.append((offset, 1, 0, 1))
    steps += [(offset, 1, 0, 25), (offset, 1.25, 0, 30)]
    steps += [(offset, 1.25, count, 5) for count in range(1, len(typed), 2)]
    return [*steps, (offset, 1.25, len(typed), 30)]


def render(source: Path, width: int, height: int, picture: Path) -> str:
    """The picture is a little higher than that. Returns the page after its script has run."""
    chromium = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars"]
    chromium += [f"--user-data-dir={source.parent}/profile", "--disable-background-networking"]
    chromium += [f"--window-size={width},{height + 200}", source.as_uri()]
    command = [*chromium, f"--screenshot={picture}", "--dump-dom"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def record_scrolling(path: Path) -> None:
    """For 20 seconds at 1080p and 60 frames a second, a page of mail moves by 10 pixels a frame."""
    w, frames = Writer(7), 1200
    body = "".join(mail(w).body for _ in range(22))
    with tempfile.TemporaryDirectory() as folder:
        source, sheet = Path(folder, "page.html"), Path(folder, "sheet.png")
        style = "font: 16px/1.35 Inter; margin: 0 25%"
        source.write_text(f'<!DOCTYPE html><meta charset=utf-8><body style="{style}">{body}')
        render(source, 1920, 1080 + 10 * frames, sheet)
        graph = f"format=yuv420p,loop={frames}:1,setpts=N/60/TB,crop=1920:1080:0:10*n"
        encoding = ["-preset", "veryfast", "-crf", 23, "-g", 120]
        ffmpeg("-i", sheet, "-vf", graph, "-r", 60, "-frames:v", frames, *encoding, path)


def record(kind: str, seed: int, size: int, folder: Path) -> Recording:
    """`size` is that of the font, in pixels."""
    w = Writer(seed)
    page = KINDS[kind](w)
    back, ink, panel = THEMES[seed % 2]
    w.span(page.typed)
    side = "".join(f"<p>{w.prose(1, 2).title()}</p>" for _ in range(8))
    steps = script_of(w, page.typed)
    frames = [
        f'<div class="frame" style="font-size: {size * zoom}px"><nav>{side}</nav>'
        f'<div class="view"><div style="margin-top: -{offset}px">{page.body}</div></div>'
        f'<footer>{page.prompt}<span data-span="{len(w.secrets)}">{html.escape(page.typed[:count])}'
        "</span></footer></div>"
        for offset, zoom, count, _ in steps
    ]
    style = f"""body {{margin: 0; display: grid;
               grid-template-columns: repeat({COLUMNS}, {WIDTH}px)}}
        .frame {{height: {HEIGHT}px; position: relative; overflow: hidden; background: {back};
                 color: {ink}; font-family: "{page.font}"; line-height: 1.35}}
        nav, .view, footer {{position: absolute; overflow: hidden; white-space: nowrap}}
        nav {{inset: 0 82% 0 0; padding: 12px; background: {panel}}}
        .view {{inset: 30px 22% 80px 21%; white-space: normal; overflow-wrap: anywhere}}
        footer {{inset: auto 4% 20px 21%; padding: 8px; background: {panel}}}
        .bubble {{width: 52%; padding: 8px; border-radius: 10px; background: {panel}}}
        pre {{font: inherit; white-space: break-spaces; word-break: break-all}}"""
    source, sheet = folder / "page.html", folder / "sheet.png"
    source.write_text(
        f"<!DOCTYPE html><meta charset=utf-8><style>{style}</style>{''.join(frames)}"
        f"<div id=truth hidden></div><script>{MEASURE}</script>"
    )
    rows = -(-len(steps) // COLUMNS)
    dom = render(source, COLUMNS * WIDTH, rows * HEIGHT, sheet)
    truth = json.loads(re.findall(r'id="truth" hidden="">([^<]*)', dom)[0])
    cut = f"crop={COLUMNS * WIDTH}:{rows * HEIGHT}:0:0,untile={COLUMNS}x{rows}"
    data = ffmpeg(
        "-i",
        sheet,
        "-vf",
        cut,
        "-fps_mode",
        "passthrough",
        "-pix_fmt",
        "yuv420p",
        "-f",
        "rawvideo",
        "-",
    )
    length, pictures, video = WIDTH * HEIGHT * 3 // 2, [], bytearray()
    for index, (*_, repeats) in enumerate(steps):
        first = len(video) // length
        pictures.append((range(first, first + repeats), truth[index]))
        video += data[index * length : (index + 1) * length] * repeats
    path = folder / f"{kind}-{seed}.mp4"
    raw = [
        "-f",
        "rawvideo",
        "-pix_fmt",
        "yuv420p",
        "-s",
        f"{WIDTH}x{HEIGHT}",
        "-r",
        RATE,
        "-i",
        "-",
    ]
    ffmpeg(*raw, "-preset", "veryfast", "-crf", 23, "-g", 2 * RATE, path, data=bytes(video))
    return Recording(path, w.secrets, pictures)


if __name__ == "__main__":
    record_scrolling(Path(sys.argv[1]))
