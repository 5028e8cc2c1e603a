"""Drives a headless Chromium through its DevTools protocol, over a pair of pipes."""
import base64
import json
import os
import shutil
import subprocess
import tempfile

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --remote-debugging-pipe").split()


class Browser:
    """`problems` gathers what the page throws or logs, and each request for anything but the page."""

    def __enter__(self):
        program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
        if not program:
            raise FileNotFoundError("these tests need Chromium: put it on PATH, or name it in CHROMIUM")
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium reads commands from descriptor 3 and answers on 4.
        with_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh"]
        self.process = subprocess.Popen([*with_pipes, program, *flags],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.unread, self.session, self.problems, self.loaded = b"", {}, [], False
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **page, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *_):
        with self.profile, self.process:
            self.session = {}
            self.send("Browser.close")

    def send(self, method, **params):
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode())
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            if not more:
                raise EOFError("Chromium has ended")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        self.loaded |= event == "Page.loadEventFired"
        fetches = event == "Network.requestWillBeSent" and message["params"].get("type") != "Document"
        if fetches or event in ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"):
            self.problems.append(message["params"])
        return message

    def call(self, method, **params):
        self.send(method, **params)
        while "id" not in (message := self.receive()):
            pass
        if "error" in message or "exceptionDetails" in message["result"]:
            raise RuntimeError(f"{method} {params}: {message}")
        return message["result"]

    def open(self, url, width=1400, height=900, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.loaded = False
        self.call("Page.navigate", url=url)
        while not self.loaded:
            self.receive()

    def evaluate(self, expression):
        """Its value, once the page has drawn what came before."""
        drawn = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
        answer = self.call("Runtime.evaluate", expression=f"{drawn}.then(() => {expression})", awaitPromise=True,
                           returnByValue=True)
        return answer["result"].get("value")

    def each(self, selector, expression):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => {expression})")

    def texts(self, selector):
        return self.each(selector, "node.textContent")

    def click(self, selector, containing="", across=0.5):
        """With the mouse, on the first such element that holds the text."""
        index = next(n for n, text in enumerate(self.texts(selector)) if containing in text)
        node = f"document.querySelectorAll({json.dumps(selector)})[{index}]"
        box = self.evaluate(f"({node}.scrollIntoView({{block: 'nearest'}}), {node}.getBoundingClientRect().toJSON())")
        for kind, buttons in (("mousePressed", 1), ("mouseReleased", 0)):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", buttons=buttons, clickCount=1,
                      x=box["x"] + across * box["width"], y=box["y"] + box["height"] / 2)

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)

    def type(self, selector, text):
        self.click(selector)
        self.call("Input.insertText", text=text)

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
