"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import base64
import fcntl
import json
import os
import select
import subprocess

from harness import require, scratch_dir

_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowRight": 39}


class Browser:
    """One tab. `problems` gathers the page's errors, and `requests` all that it asked for."""

    def __init__(self):
        commands, self._commands = os.pipe()
        self._replies, replies = os.pipe()

        def connect():
            ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (commands, replies)]
            os.dup2(ends[0], 3)
            os.dup2(ends[1], 4)

        self._process = subprocess.Popen(
            [require("chromium"), *(["--no-sandbox"] if os.geteuid() == 0 else []), "--headless",
             "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", f"--user-data-dir={scratch_dir()}",
             "--remote-debugging-pipe", "about:blank"],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            preexec_fn=connect, close_fds=False)
        os.close(commands)
        os.close(replies)
        self._unread, self._calls, self._session, self._is_loaded = b"", 0, {}, False
        self.problems, self.requests = [], []
        tab = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **tab, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self._call(f"{domain}.enable")

    def close(self):
        os.close(self._commands)  # Chromium ends with its pipe
        try:
            self._process.wait(30)
        finally:
            self._process.kill()
            os.close(self._replies)

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._replies], [], [], 120)[0], "Chromium does not answer"
            more = os.read(self._replies, 1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        event = message.get("method")
        if event in ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"):
            self.problems.append(message["params"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        self._is_loaded |= event == "Page.loadEventFired"
        return message

    def _call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        os.write(self._commands, json.dumps(request).encode() + b"\0")
        while (reply := self._receive()).get("id") != self._calls:
            pass
        assert "result" in reply, reply
        return reply["result"]

    def open(self, path, width=1280, scheme="light"):
        self._call("Emulation.setDeviceMetricsOverride", width=width, height=900,
                   deviceScaleFactor=1, mobile=False)
        self._call("Emulation.setEmulatedMedia",
                   features=[{"name": "prefers-color-scheme", "value": scheme}])
        # The same address again would be a reload, which keeps the page's state.
        self.visit("about:blank")
        self.visit(path.as_uri())

    def visit(self, url):
        self.problems, self.requests, self._is_loaded = [], [], False
        self._call("Page.navigate", url=url)
        while not self._is_loaded:
            self._receive()

    def evaluate(self, expression):
        reply = self._call("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression="node.innerText"):
        """The value of `expression` for every `node` that the selector finds."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             f".map((node) => {expression})")

    def text(self, selector):
        return "\n".join(self.each(selector)).replace("\xa0", " ")

    def click(self, selector):
        """With the mouse, near the top left corner of the first match."""
        x, y = self.evaluate(f"""{{
            const node = document.querySelector({json.dumps(selector)});
            node.scrollIntoView({{block: "center"}});
            const box = node.getBoundingClientRect();
            [box.x + Math.min(8, box.width / 2), box.y + Math.min(8, box.height / 2)]
        }}""")
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            self._call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def go_back(self):
        self._call("Runtime.evaluate", awaitPromise=True, expression="""new Promise((done) => {
            addEventListener("popstate", () => done(), {once: true});
            history.back();
        })""")

    def type(self, text):
        self._call("Input.insertText", text=text)

    def press(self, key):
        for kind in "keyDown", "keyUp":
            self._call("Input.dispatchKeyEvent", type=kind, key=key,
                       windowsVirtualKeyCode=_KEY_CODES[key], text="\r" if key == "Enter" else "")

    def screenshot(self):
        """The whole page, as a PNG."""
        size = self._call("Page.getLayoutMetrics")["cssContentSize"]
        shot = self._call("Page.captureScreenshot", captureBeyondViewport=True,
                          clip={**size, "scale": 1})
        return base64.b64decode(shot["data"])
