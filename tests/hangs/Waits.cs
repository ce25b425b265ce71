// Cycles of waits and their look-alikes. In each pair, xA has what xB wants and waits for xB's lock.
using System;
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Waits {

class Pump : SynchronizationContext {
    public readonly ConcurrentQueue<Action> posted = new ConcurrentQueue<Action>();
    public override void Post(SendOrPostCallback callback, object state) {
        posted.Enqueue(() => callback(state));
    }
}

static class Program {
    const int Long = 1 << 30;
    static readonly ManualResetEvent never = new ManualResetEvent(false);
    static readonly CancellationTokenSource shutdown = new CancellationTokenSource();
    static readonly ReaderWriterLockSlim table = new ReaderWriterLockSlim();
    static readonly ReaderWriterLockSlim deserted = new ReaderWriterLockSlim();
    static readonly object orphan = new object(), first = new object(), second = new object();

    static Thread Start(string name, ThreadStart body) {
        var thread = new Thread(body) { Name = name, IsBackground = true };
        thread.Start();
        return thread;
    }

    static void StartAndAwait(string name, ThreadStart body) {
        Thread thread = Start(name, body);
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0)
            Thread.Sleep(1);
    }

    static void Pair(string name, Action take, Action want) {
        var gate = new object();
        var both = new Barrier(3);
        Start(name + "A", () => { take(); both.SignalAndWait(); lock (gate) { } });
        Start(name + "B", () => { lock (gate) { both.SignalAndWait(); want(); } });
        both.SignalAndWait();
    }

    // Returns once the task runs, so that no waiter runs it instead.
    static Task Run(string name, Action body, TaskCreationOptions options = 0) {
        var begun = new ManualResetEvent(false);
        Task task = Task.Factory.StartNew(() => { Thread.CurrentThread.Name = name; begun.Set(); body(); },
                                          options | TaskCreationOptions.LongRunning);
        begun.WaitOne();
        return task;
    }

    // xB holds a lock and waits for task xA, which wants it.
    static void TaskPair(string name, Action<Task> wait, Action<Action> around = null) {
        var gate = new object();
        Action touch = () => { lock (gate) { } };
        Start(name + "B", () => { lock (gate) wait(Run(name + "A", around == null ? touch : () => around(touch))); });
    }

    // One of Unity's class libraries has none.
    static Mutex NamedMutex() {
        try { return new Mutex(false, "waits"); } catch (NotSupportedException) { return new Mutex(); }
    }

    static void Handles() {
        Mutex a = new Mutex(), b = new Mutex(), c = new Mutex(), d = new Mutex(), e = new Mutex();
        Mutex f = new Mutex(), idle = new Mutex(), named = NamedMutex();
        StartAndAwait("idle owner", () => { idle.WaitOne(); never.WaitOne(); });
        Pair("all", () => a.WaitOne(), () => WaitHandle.WaitAll(new WaitHandle[] { idle, a, never }));
        Pair("any", () => { b.WaitOne(); c.WaitOne(); }, () => WaitHandle.WaitAny(new[] { b, c }));
        Pair("named", () => named.WaitOne(), () => named.WaitOne());
        Pair("anyEvent", () => d.WaitOne(), () => WaitHandle.WaitAny(new WaitHandle[] { d, never }));
        Pair("anyIdle", () => e.WaitOne(), () => WaitHandle.WaitAny(new[] { e, idle }));
        Pair("allTimed", () => f.WaitOne(), () => WaitHandle.WaitAll(new[] { f, idle }, Long));
        var gate = new object();
        Start("joinA", () => {
            lock (gate) {
                Thread other = Start("joinB", () => { lock (gate) { } });
                Start("bystander", () => never.WaitOne());
                other.Join();
            }
        });
    }

    static void ReadersAndWriters() {
        ReaderWriterLockSlim a = new ReaderWriterLockSlim(), b = new ReaderWriterLockSlim(),
            c = new ReaderWriterLockSlim(), d = new ReaderWriterLockSlim(), e = new ReaderWriterLockSlim();
        Pair("upgradeable", a.EnterUpgradeableReadLock, a.EnterUpgradeableReadLock);
        StartAndAwait("idle reader", () => { b.EnterReadLock(); table.EnterReadLock(); never.WaitOne(); });
        Pair("read", b.EnterReadLock, b.EnterWriteLock);
        Pair("upgrade", c.EnterReadLock, () => { c.EnterUpgradeableReadLock(); c.EnterWriteLock(); });
        Pair("two", d.EnterWriteLock, () => { a.TryEnterUpgradeableReadLock(1); d.EnterReadLock(); });
        Pair("queue", () => { e.EnterReadLock(); StartWriter("queueC", e); }, e.EnterReadLock);
        var classic = new ReaderWriterLock();
        Pair("classic", () => classic.AcquireReaderLock(-1), () => classic.AcquireWriterLock(-1));
        var own = new ReaderWriterLock();
        Start("own reader", () => { own.AcquireReaderLock(-1); own.AcquireWriterLock(-1); });
        StartWriter("saver", table);
        Start("late reader", table.EnterReadLock);
        Start("deserting reader", deserted.EnterReadLock).Join();
        Start("deserted writer", deserted.EnterWriteLock);
    }

    static void StartWriter(string name, ReaderWriterLockSlim shared) {
        Start(name, shared.EnterWriteLock);
        while (shared.WaitingWriteCount == 0)
            Thread.Sleep(1);
    }

    static void Tokens() {
        TaskPair("timeout", task => task.Wait(new CancellationTokenSource(Long).Token));
        TaskPair("linked", task => {
            var source = new CancellationTokenSource();
            var inner = CancellationTokenSource.CreateLinkedTokenSource(shutdown.Token, source.Token);
            source.CancelAfter(Long);
            Task.WaitAll(new[] { task }, CancellationTokenSource.CreateLinkedTokenSource(inner.Token, shutdown.Token).Token);
        });
        TaskPair("shutdown", task => Task.WaitAny(new[] { task }, shutdown.Token));
        TaskPair("continuation", task => task.ContinueWith(_ => { }, new CancellationTokenSource(Long).Token).Wait());
        TaskPair("stopping", task => task.ContinueWith(_ => { }, shutdown.Token).Wait());
        TaskPair("unshared", task => task.Wait(new CancellationTokenSource().Token));
        TaskPair("none", task => task.Wait(CancellationToken.None));
    }

    static void Tasks() {
        TaskPair("parallel", task => task.Wait(), touch => Parallel.For(0, 1, new ParallelOptions { MaxDegreeOfParallelism = 1 }, _ => touch()));
        TaskPair("inline", task => task.Wait(), touch => new Task(() => new Task(touch).RunSynchronously()).RunSynchronously());
        Task idle = Run("idle task", () => never.WaitOne());
        TaskPair("allTasks", task => Task.WaitAll(idle, task));
        TaskPair("anyTask", task => Task.WaitAny(task, task.ContinueWith(_ => { })));
        TaskPair("anyIdleTask", task => Task.WaitAny(task, idle));
        TaskPair("anyDelay", task => Task.WhenAny(task, Task.Delay(Long)).Wait());
        Family("attached", 0);
        Family("denied", TaskCreationOptions.DenyChildAttach);
    }

    static void Family(string name, TaskCreationOptions options) {
        var gate = new object();
        Start(name + "B", () => {
            lock (gate)
                Run(name + " parent", () => {
                    Run(name + "A", () => { lock (gate) { } }, TaskCreationOptions.AttachedToParent);
                    never.WaitOne();
                }, options).Wait();
        });
    }

    static async Task Load(Task first) { await first; }

    // Returns a task whose method has been posted to a new context of this thread.
    static Task Post() {
        var pump = new Pump();
        var first = new TaskCompletionSource<int>();
        SynchronizationContext.SetSynchronizationContext(pump);
        Task load = Load(first.Task);
        Start("poster", () => first.SetResult(1)).Join();
        return load;
    }

    static void Contexts() {
        var busy = new TaskCompletionSource<Task>();
        Start("busy ui", () => { busy.SetResult(Post()); never.WaitOne(); });
        Task load = busy.Task.Result;
        Start("other ui", () => { SynchronizationContext.SetSynchronizationContext(new Pump()); load.Wait(); });
        Task posted = null;
        Pair("context", () => posted = Post(), () => posted.Wait());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task LockInMachine(Barrier both) {
        await Task.Yield();
        Thread.CurrentThread.Name = "machineA";
        lock (first) { both.SignalAndWait(); lock (second) { } }
    }

    // Threads are started until one has the number that the deserter had.
    static void Inherit() {
        var both = new Barrier(3);
        LockInMachine(both);
        Start("machineB", () => { lock (second) { both.SignalAndWait(); lock (first) { } } });
        both.SignalAndWait();
        var left = new ManualResetEvent(false);
        Start("claimant", () => { left.WaitOne(); lock (orphan) { } });
        Start("deserter", () => Monitor.Enter(orphan)).Join();
        for (bool found = false; !found; ) {
            var asked = new ManualResetEvent(false);
            Start("heir", () => { found = HasOrphan(); asked.Set(); never.WaitOne(); });
            asked.WaitOne();
        }
        left.Set();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool HasOrphan() { return Monitor.IsEntered(orphan); }

    static void Main() {
        Handles();
        ReadersAndWriters();
        Tokens();
        Tasks();
        Contexts();
        Inherit();
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}

}
