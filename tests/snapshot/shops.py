"""The two shop fixtures, and every answer that pinspect gives about one."""

import contextlib
import os
import shutil
import signal

import harness

ARCHIVE_SIZE = 16 << 20
ORDERS = 300
BUFFERS = 3
# Ends with a young string in an old order, so that a card is marked.
STOCK = [f"orders {ORDERS}", f"archive {ARCHIVE_SIZE}", f"buffers {BUFFERS}", "handles 2",
         "collect 2", "note 1", "scraps 10"]
SMALL_STOCK = ["orders 3", "archive 9000", "buffers 1", "collect 1", "note 1", "scraps 2"]


class Shop(harness.Fixture):
    """Runs copies of its files, so that they can be taken away."""

    def __init__(self, runtime, *arguments, stock=STOCK, env=None):
        self.home = harness.scratch_dir()
        if runtime == "libtenure":
            files = [harness.compile_tenure("tests/snapshot/shop.c")]
        else:
            mono = harness.mono_runtimes()[0]
            files = [mono.program, harness.compile_csharp("tests/snapshot/Shop.cs")]
            # The copy's debug link leads here.
            (self.home / ".debug").symlink_to(f"/usr/lib/debug{mono.program.resolve().parent}")
        super().__init__(*(shutil.copy(file, self.home) for file in files), *arguments, env=env)
        assert self.read_line() == "ok"
        self.obey(*stock)

    def obey(self, *lines):
        for line in lines:
            assert self.ask(line) == "ok", line

    def close(self):
        super().close()
        shutil.rmtree(self.home, ignore_errors=True)

    def snapshot(self, *options, status=0):
        """Saves one that outlasts the fixture, and returns the arguments that open it."""
        return save([*self.live, *options], status)

    @contextlib.contextmanager
    def stopped(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


def save(target, status=0):
    path = harness.scratch_dir() / "heap.snapshot"
    harness.run(target, "snapshot", path, status=status)
    return ["--core", path]


def counts(target, *options, status=0):
    classes = harness.query(target, "histogram", *options, status=status)["classes"]
    return {each["name"]: each["count"] for each in classes}


def every_command(target):
    """The commands that read a heap, with one object of each shop class as an argument."""
    commands = [[name] for name in ("summary histogram nursery blocks pins cards roots handles "
                                    "finalizers threads retained verify").split()]
    commands += [["histogram", "--live"], ["pins", "--last"], ["objects", "*"],
                 ["objects", "--live", "Shop.*"], ["why", "Shop.Line[]"],
                 ["check", "count(*) > 0", "retained(Shop.Order) > 0", "pinned(*) > 0", "cards >= 0"]]
    examples = {each["class"]: each["address"]
                for pattern in ("Shop.*", "System.SByte[]", "System.Int32[,]", "*String")
                for each in harness.query(target, "objects", pattern)["objects"]}
    commands += [["object", address, "--limit", "1000"] for address in examples.values()]
    commands += [[name, examples["Shop.Order"]] for name in ("why", "referrers", "graph")]
    if harness.query(target, "summary")["runtime"]["name"] == "libtenure":
        commands += [["promotions"], ["sites"], ["trace", "2"]]
    return commands
