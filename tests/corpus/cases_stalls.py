"""Waits that make no progress, and idle or busy programs that look the same."""

from corpus.case import Case

PROGRAM = "tests/corpus/Stalls.cs"
FLAGS = ["-sdk:4.5"]  # ReaderWriterLockSlim has since moved to another assembly


def sick(mode, *words, kind="stall", **more):
    return Case(f"stalls: {mode}", PROGRAM, [mode], kind, words, flags=FLAGS, **more)


def healthy(mode, **more):
    return Case(f"stalls: {mode}", PROGRAM, [mode], flags=FLAGS, **more)


BEHIND_OWNER = ("4 threads", "Shared.Query", "Shared.gate", "held by thread owner")

CASES = [
    sick("SleepingOwner", *BEHIND_OWNER, "Thread.Sleep"),
    # One look cannot tell these two apart.
    sick("PollingOwner", *BEHIND_OWNER, "Thread.Sleep", busy=True, snapshot=False),
    sick("Convoy", "Shared.gate", "Shared.Query", kind="contention", busy=True, quick=True,
         snapshot=False),
    sick("EventUnderLock", *BEHIND_OWNER, "ManualResetEvent in Shared.quit"),
    sick("ChildUnderLock", *BEHIND_OWNER, "waits for more input"),
    sick("ReadUnderLock", *BEHIND_OWNER, "read()", "connected to 127.0.0.1:", "timeout"),
    sick("TaskUnderLock", *BEHIND_OWNER, "Sick.Reply", "TaskCompletionSource"),
    sick("HeldMutex", "2 threads", "Shared.mutex", "thread owner"),
    sick("ExitedOwner", "Shared.table", "has exited"),
    sick("LogPipe", "4 threads", "Sick.Log", "Shared.gate",
         "write() on standard error, a full pipe", quick=True),
    sick("DeafPeer", "sender", "write()", "socket", snapshot=False),
    sick("ChildPipe", "importer", "Sick.Probe", "head", "StandardOutput", quick=True),
    sick("ChildErrors", "importer", "head", "StandardError"),
    sick("LostPermit", "50 async calls", "Link.Connect", "Link.turn", "Release", quick=True),
    sick("LostPermitWithMoreToCome", "2 async calls", "Shared.right", "Release"),
    sick("StuckHolder", "5 async calls", "Link.turn", "Task.Delay"),
    sick("LeakedConnections", "4 threads", "Rent", ".slots", "Release"),
    sick("ExhaustedPool", "3 threads", ".slots", "read()", snapshot=False),
    sick("LostReader", "saver", "Sick.Save", "Shared.table", "thread ui", "6 more"),
    sick("DeadConsumer", "Shared.Produce", "Shared.lines", "no consumer"),
    sick("StuckConsumer", "Shared.Produce", "Shared.lines", "consumer", "Shared.quit"),
    sick("ShortCountdown", "collector", "Shared.parts", "2 of its 3"),
    sick("ShortBarrier", "Shared.Step", "Shared.phase", "2 of its 3"),
    sick("LostPulse", "postman", "Mailbox.gate", "Mailbox.letters"),
    sick("UnsetEvent", "client", "Job.done", "never end"),
    sick("LostReply", "caller", "Sick.Reply", "never end"),
    sick("OpenResponses", "Stalls.Fetch", "ConnectionLimit is 2", "2 HttpWebResponses"),
    sick("CrossedSemaphores", "east", "west", "Shared.left", "Shared.right", kind="deadlock"),
    sick("FullPool", "Sick.Handle", "needs a worker", kind="deadlock", also=("starved-pool",)),
    sick("Reentry", "writer", "Sick.Inner", "Shared.left", kind="deadlock"),
    sick("AsyncReentry", "Sick.Audit", "Sick.Store", "Shared.left", kind="deadlock", quick=True),
    healthy("IdleWorkers", note=("postman", "Mailbox.gate"), quick=True),
    healthy("BriefLock", busy=True),
    healthy("Throttle", busy=True),
    healthy("SlowThrottle", note=("Shared.throttle",)),
    healthy("BusyPool"),
    healthy("AsyncThrottle", quick=True),
    healthy("HeldAsyncLock"),
    healthy("RateLimiter"),
    healthy("SlowConsumer"),
    healthy("SlowParts"),
    healthy("Helpers"),
    healthy("Children", busy=True),
    healthy("SlowServer", note=("ConnectionLimit",)),
    healthy("NoExit", note=("Main has returned", "flusher", "Shared.lines"), quick=True),
]
