// One process with every kind of hang. It prints its thread pool's limit once it has set them up.
using System;
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Hangs {

class Channel { }
class Session { }
class Ledger { public readonly object gate = new object(); }
class Orphan { }
class Mailbox { }

class Pump : SynchronizationContext {
    readonly ConcurrentQueue<Action> posted = new ConcurrentQueue<Action>();
    public override void Post(SendOrPostCallback callback, object state) {
        posted.Enqueue(() => callback(state));
    }
}

class Report {
    readonly byte[] page = new byte[1000];
    readonly byte[] shared;
    public Report(byte[] shared) { this.shared = shared; }
    ~Report() {
        Program.finalizing.Set();
        lock (Program.ledger.gate) { }
    }
}

static class Settings {
    public static int value;
    static Settings() {
        Program.Join(Program.Start("settings reader", Program.ReadSettings));
    }
}

static class Api {
    public static readonly TaskCompletionSource<int> flushed = new TaskCompletionSource<int>();
    static readonly TaskCompletionSource<int> reply = new TaskCompletionSource<int>();
    static readonly TaskCompletionSource<int> loaded = new TaskCompletionSource<int>();
    static readonly SemaphoreSlim permits = new SemaphoreSlim(0);

    static async Task Flush() { await flushed.Task; }
    public static async Task Save() { await Flush(); }

    static async Task<int> Fetch() { return await reply.Task.ConfigureAwait(false); }
    public static async Task Handle() { await Fetch(); }
    public static async Task Gather() { await Task.WhenAll(Fetch(), Fetch(), Fetch()); }

    public static async Task Load() { await loaded.Task; }
    public static async Task Use(Task shared) { await shared; }

    public static async void Tick() { await Task.Delay(-1, Program.forever.Token); }
    // The first awaiter stays in the state machine, with a task that is done.
    public static async Task<T> Throttle<T>() {
        await Task.FromResult(1);
        await permits.WaitAsync();
        return default(T);
    }
}

static class Program {
    public static readonly Ledger ledger = new Ledger();
    public static readonly ManualResetEvent finalizing = new ManualResetEvent(false);
    public static readonly CancellationTokenSource forever = new CancellationTokenSource();
    static readonly ManualResetEvent never = new ManualResetEvent(false);
    static readonly Channel channel = new Channel();
    static readonly Session session = new Session();
    static readonly Orphan orphan = new Orphan();
    static readonly object thin = new object(), hashed = new object(), shared = new object();
    static readonly object left = new object(), right = new object(), outer = new object();
    static readonly ReaderWriterLockSlim index = new ReaderWriterLockSlim();

    [DllImport("libc")]
    static extern int pthread_mutex_lock(IntPtr mutex);

    public static Thread Start(string name, ThreadStart body) {
        var thread = new Thread(body) { Name = name, IsBackground = true };
        thread.Start();
        return thread;
    }

    static void StartAndAwait(string name, ThreadStart body) {
        Thread thread = Start(name, body);
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0)
            Thread.Sleep(1);
    }

    public static void Join(Thread thread) { thread.Join(); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void ReadSettings() { Settings.value++; }

    static void Send(Barrier both) { lock (channel) { both.SignalAndWait(); lock (session) { } } }
    static void Receive(Barrier both) { lock (session) { both.SignalAndWait(); lock (channel) { } } }
    static void Poll() { lock (channel) { } }

    static void Deadlock() {
        var both = new Barrier(3);
        Start("sender", () => Send(both));
        Start("receiver", () => Receive(both));
        both.SignalAndWait();
        for (int i = 0; i < 3; i++)
            Start("poll" + i, Poll);
        Start("initializer", ReadSettings);

        var three = new Barrier(2);
        Start("indexer", () => { index.EnterWriteLock(); three.SignalAndWait(); lock (shared) { } });
        Start("searcher", () => { lock (shared) { three.SignalAndWait(); index.EnterReadLock(); } });

        Start("spawner", () => {
            lock (outer)
                Task.Factory.StartNew(() => { Thread.CurrentThread.Name = "child"; lock (outer) { } },
                                      TaskCreationOptions.LongRunning).Wait();
        });

        // A timeout will end this one.
        var pair = new Barrier(2);
        Start("patient", () => { lock (left) { pair.SignalAndWait(); lock (right) { } } });
        Start("impatient", () => { lock (right) { pair.SignalAndWait(); Monitor.TryEnter(left, 1 << 30); } });
    }

    static void Keep() {
        hashed.GetHashCode();
        lock (thin) lock (thin) lock (hashed) lock (ledger.gate) never.WaitOne();
    }

    static void Wait() {
        StartAndAwait("keeper", Keep);
        Start("listener", () => { var box = new Mailbox(); lock (box) Monitor.Wait(box); });
        Start("sleeper", () => Thread.Sleep(1 << 30));
        Start("consumer", () => new BlockingCollection<int>().Take());
        var mutex = new Mutex();
        IntPtr native = Marshal.AllocHGlobal(64);
        Marshal.Copy(new byte[64], 0, native, 64);
        StartAndAwait("mutex owner", () => { mutex.WaitOne(); pthread_mutex_lock(native); never.WaitOne(); });
        Start("mutex waiter", () => mutex.WaitOne());
        Start("native waiter", () => pthread_mutex_lock(native));
        Start("overloads", () => Overload("x"));
        Start("recursion", () => Even(100));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Overload(string text) { return Overload(text.Length, new int[1]) + 1; }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Overload(int number, int[] more) { return never.WaitOne() ? 1 : 0; }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Even(int n) { return n == 0 ? Overload("") : Odd(n - 1) + 1; }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Odd(int n) { return Even(n - 1) + 1; }

    static void Await() {
        StartAndAwait("ui", () => {
            SynchronizationContext.SetSynchronizationContext(new Pump());
            Api.Save().Wait();
        });
        Api.flushed.SetResult(1);
        StartAndAwait("gatherer", () => Api.Gather().GetAwaiter().GetResult());
        for (int i = 0; i < 40; i++)
            Api.Handle();
        Task load = Api.Load();
        for (int i = 0; i < 7; i++)
            Api.Use(load);
        Api.Tick();
        Api.Throttle<string>();
    }

    static void Serve(CountdownEvent busy) {
        busy.Signal();
        never.WaitOne();
    }

    static int Starve() {
        int limit = Environment.ProcessorCount + 1;
        ThreadPool.SetMinThreads(limit, limit);
        ThreadPool.SetMaxThreads(limit, limit);
        var busy = new CountdownEvent(limit);
        for (int i = 0; i < limit; i++)
            ThreadPool.QueueUserWorkItem(_ => Serve(busy));
        busy.Wait();
        for (int i = 0; i < 300; i++)
            ThreadPool.QueueUserWorkItem(_ => { });
        return limit;
    }

    static void BlockFinalizers() {
        Start("litterer", () => {
            var font = new byte[100000];
            for (int i = 0; i < 500; i++)
                new Report(font);
        }).Join();
        do
            GC.Collect();
        while (!finalizing.WaitOne(50));
    }

    static void Main() {
        Deadlock();
        Wait();
        Await();
        int limit = Starve();
        // Last, so that no later thread is given the identity of the one that exits.
        var left = new ManualResetEvent(false);
        Start("heir", () => { left.WaitOne(); lock (orphan) { } });
        BlockFinalizers();
        Start("deserter", () => Monitor.Enter(orphan)).Join();
        left.Set();
        Console.WriteLine(limit);
        Console.ReadLine();
    }
}

}
