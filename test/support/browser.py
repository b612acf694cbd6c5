"""A headless Chromium with no network, driven over its DevTools pipe."""

import contextlib
import json
import os
import shutil
import subprocess
import time

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = (
    *("--headless", "--no-sandbox", "--remote-debugging-pipe", "--window-size=1200,900"),
    *("--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


class Browser(contextlib.ExitStack):
    """One page. `events` holds all that the browser has told of it."""

    def __init__(self, path, profile):
        super().__init__()
        self.events, self._count, self._rest, self._session = [], 0, b"", {}
        command = [
            "bash",
            "-c",
            'exec "$@" 3<&0 4>&1 0</dev/null 1>/dev/null',
            "",
            CHROMIUM,
            *_FLAGS,
        ]
        self._child = subprocess.Popen(
            [*command, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.callback(self._child.wait)
        self.callback(self._child.terminate)
        target = self.ask("Target.createTarget", url="about:blank")
        self._session = self.ask("Target.attachToTarget", **target, flatten=True)
        self.ask("Runtime.enable")
        self.ask("Network.enable")
        self.ask("Page.navigate", url=path.as_uri())

    def ask(self, method, **parameters):
        self._count += 1
        message = {"id": self._count, "method": method, "params": parameters, **self._session}
        self._child.stdin.write(json.dumps(message).encode() + b"\0")
        self._child.stdin.flush()
        while True:
            while b"\0" not in self._rest:
                more = os.read(self._child.stdout.fileno(), 2**20)
                assert more, "Chromium has ended"
                self._rest += more
            text, self._rest = self._rest.split(b"\0", 1)
            if (answer := json.loads(text)).get("id") == self._count:
                return answer["result"]
            self.events.append(answer)

    def value(self, expression):
        found = self.ask("Runtime.evaluate", expression=expression, returnByValue=True)
        return found["result"].get("value")

    def until(self, expression, timeout=90):
        deadline = time.monotonic() + timeout
        while not (found := self.value(expression)):
            assert time.monotonic() < deadline, expression
            time.sleep(0.2)
        return found

    def drag(self, x, y, by):
        mouse = {"y": y, "button": "left", "buttons": 1, "clickCount": 1}
        self.ask("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        self.ask("Input.dispatchMouseEvent", type="mousePressed", x=x, **mouse)
        for step in range(1, 6):
            self.ask("Input.dispatchMouseEvent", type="mouseMoved", x=x + by * step / 5, **mouse)
        self.ask("Input.dispatchMouseEvent", type="mouseReleased", x=x + by, **mouse)
