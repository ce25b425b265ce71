// Usage: Stalls.exe MODE. Each method of Sick stalls for ever, and each of Healthy only looks as if
// it did. Every socket is on the loopback interface, with this process at both ends.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

static class Stalls {
    public static Thread Start(string name, ThreadStart work) {
        var thread = new Thread(work) { IsBackground = true, Name = name };
        thread.Start();
        return thread;
    }

    public static void Start(string name, int count, ThreadStart work) {
        for (int i = 0; i < count; i++) Start(name + i, work);
    }

    // Returns once the thread is blocked.
    public static void Park(string name, ThreadStart work) {
        Thread thread = Start(name, work);
        while ((thread.ThreadState & System.Threading.ThreadState.WaitSleepJoin) == 0) Thread.Sleep(5);
    }

    public static void Swallow(Action work) {
        try { work(); } catch (FormatException) { }
    }

    public static Process Shell(string command) {
        return Process.Start(new ProcessStartInfo("sh", "-c \"" + command + "\"") {
            UseShellExecute = false, RedirectStandardInput = true, RedirectStandardOutput = true,
            RedirectStandardError = true });
    }

    public static readonly List<object> kept = new List<object>();

    public static TcpListener Listen() {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        kept.Add(listener);
        return listener;
    }

    // To a peer that neither reads nor answers.
    public static Socket Connect() {
        TcpListener listener = Listen();
        var socket = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        socket.Connect(listener.LocalEndpoint);
        kept.Add(listener.AcceptSocket());
        return socket;
    }

    public static string Serve(int size) {
        TcpListener listener = Listen();
        Start("server", () => {
            for (;;) {
                Socket client = listener.AcceptSocket();
                Start("handler", () => {
                    while (client.Receive(new byte[4096]) > 0)
                        client.Send(Encoding.ASCII.GetBytes(
                            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + size.ToString("x") +
                            "\r\n" + new string('x', size) + "\r\n0\r\n\r\n"));
                });
            }
        });
        return "http://" + listener.LocalEndpoint + "/";
    }

    public static WebResponse Fetch(string url) {
        var request = (HttpWebRequest)WebRequest.Create(url);
        request.Proxy = null;
        request.ServicePoint.ConnectionLimit = 2;
        return request.GetResponse();
    }

    static void Main(string[] arguments) {
        (typeof(Sick).GetMethod(arguments[0]) ?? typeof(Healthy).GetMethod(arguments[0])).Invoke(null, null);
        Thread.Sleep(200);
        Console.WriteLine("ready");
        if (arguments[0] != "NoExit") Console.ReadLine();
    }
}

class Link {
    readonly SemaphoreSlim turn = new SemaphoreSlim(1);

    public async Task Connect(string port, Task work, CancellationToken token) {
        await turn.WaitAsync(token);
        int.Parse(port);
        await work;
        turn.Release();
    }
}

class Pool<T> where T : new() {
    readonly Semaphore slots = new Semaphore(3, 3);

    public T Rent() { slots.WaitOne(); return new T(); }
    public void Return(T item) { slots.Release(); }
}

class AsyncLock {
    readonly SemaphoreSlim inner = new SemaphoreSlim(1, 1);

    public async Task<IDisposable> Enter() { await inner.WaitAsync(); return new Exit { owner = this }; }

    class Exit : IDisposable {
        public AsyncLock owner;
        public void Dispose() { owner.inner.Release(); }
    }
}

class Mailbox {
    readonly object gate = new object();
    readonly Queue<int> letters = new Queue<int>();

    public void Post() { lock (gate) { letters.Enqueue(1); Monitor.Pulse(gate); } }
    public void ReadBlindly() { lock (gate) for (;;) { Monitor.Wait(gate); letters.Dequeue(); } }
    public void Read() { lock (gate) for (;;) { while (letters.Count == 0) Monitor.Wait(gate); letters.Dequeue(); } }
}

class Job {
    public readonly ManualResetEventSlim done = new ManualResetEventSlim();

    public void Run(string input) { int.Parse(input); done.Set(); }
}

static class Shared {
    public static readonly object gate = new object();
    public static readonly Mutex mutex = new Mutex();
    public static readonly ReaderWriterLockSlim table = new ReaderWriterLockSlim();
    public static readonly Link link = new Link();
    public static readonly Pool<object> pool = new Pool<object>();
    public static readonly AsyncLock door = new AsyncLock();
    public static readonly Mailbox mailbox = new Mailbox();
    public static readonly BlockingCollection<string> lines = new BlockingCollection<string>(4);
    public static readonly CountdownEvent parts = new CountdownEvent(3);
    public static readonly Barrier phase = new Barrier(3);
    public static readonly SemaphoreSlim left = new SemaphoreSlim(1, 1), right = new SemaphoreSlim(1, 1);
    public static readonly SemaphoreSlim throttle = new SemaphoreSlim(2, 2), tokens = new SemaphoreSlim(2, 2);
    public static readonly SemaphoreSlim wake = new SemaphoreSlim(0, 1), work = new SemaphoreSlim(0);
    public static readonly ManualResetEvent quit = new ManualResetEvent(false);

    public static void Locked(Action work) { lock (gate) work(); }
    public static void Query(int milliseconds) { lock (gate) Thread.Sleep(milliseconds); }
    public static void Produce() { for (;;) lines.Add("x"); }
    public static void Consume(Action<string> work) { foreach (string line in lines.GetConsumingEnumerable()) work(line); }
    public static void Part(Action work) { work(); parts.Signal(); }
    public static void Step(Action work) { work(); phase.SignalAndWait(); }
    public static void Use(Action work) { object item = pool.Rent(); work(); pool.Return(item); }
    public static void Throttled(Action work) { throttle.Wait(); try { work(); } finally { throttle.Release(); } }
}

static class Sick {
    [DllImport("libc")] static extern int pipe(int[] ends);
    [DllImport("libc")] static extern int dup2(int from, int to);

    static void Fail() { int.Parse("x"); }
    static void Behind() { Stalls.Start("request", 4, () => Shared.Query(0)); }
    static void Hold(Action work) {
        var has = new ManualResetEventSlim();
        Stalls.Start("owner", () => Shared.Locked(() => { has.Set(); work(); }));
        has.Wait();
        Behind();
    }

    public static void SleepingOwner() { Hold(() => Thread.Sleep(600000)); }
    public static void PollingOwner() { Hold(() => { for (;;) Thread.Sleep(30); }); }
    public static void EventUnderLock() { Hold(() => Shared.quit.WaitOne()); }
    public static void ChildUnderLock() { Hold(() => Stalls.Shell("cat").WaitForExit()); }
    public static void Convoy() { Stalls.Start("request", 8, () => { for (;;) Shared.Query(20); }); }

    public static void ReadUnderLock() {
        Socket socket = Stalls.Connect();
        Hold(() => socket.Receive(new byte[1]));
    }

    static async Task Reply() { await new TaskCompletionSource<int>().Task; }
    public static void TaskUnderLock() { Hold(() => Reply().Wait()); }
    public static void LostReply() { Stalls.Park("caller", () => Reply().Wait()); }

    public static void HeldMutex() {
        Stalls.Park("owner", () => { Shared.mutex.WaitOne(); Thread.Sleep(-1); });
        Stalls.Start("request", 2, () => Shared.mutex.WaitOne());
    }

    public static void ExitedOwner() {
        Stalls.Start("owner", () => Shared.table.EnterWriteLock()).Join();
        Stalls.Start("request", 2, () => Shared.table.TryEnterReadLock(600000));
    }

    static void Log() { lock (Shared.gate) Console.Error.WriteLine(new string('x', 1000)); }
    public static void LogPipe() {
        var ends = new int[2];
        pipe(ends);
        dup2(ends[1], 2);
        Stalls.Start("worker", 5, () => { for (;;) Log(); });
    }

    public static void DeafPeer() {
        Socket socket = Stalls.Connect();
        socket.SendBufferSize = 4096;
        Stalls.Start("sender", () => { for (;;) socket.Send(new byte[65536]); });
    }

    static void Probe() { Stalls.Shell("head -c 1000000 /dev/zero; true").WaitForExit(); }
    public static void ChildPipe() { Stalls.Start("importer", Probe); }

    public static void ChildErrors() {
        Stalls.Start("importer", () => Stalls.Shell("head -c 1000000 /dev/zero >&2").StandardOutput.ReadToEnd());
    }

    public static void LostPermit() {
        var source = new CancellationTokenSource();
        for (int i = 0; i <= 50; i++)
            Shared.link.Connect(i == 0 ? "x" : "1", Task.FromResult(0), i % 2 == 0 ? source.Token : CancellationToken.None);
    }

    static async Task Later(int delay) {
        await Task.Delay(delay);
        await Shared.right.WaitAsync();
        Fail();
        Shared.right.Release();
    }
    public static void LostPermitWithMoreToCome() { foreach (int delay in new[] { 0, 0, 0, 600000 }) Later(delay); }

    public static void StuckHolder() {
        for (int i = 0; i <= 5; i++) Shared.link.Connect("1", Task.Delay(-1), CancellationToken.None);
    }

    public static void LeakedConnections() {
        for (int i = 0; i < 3; i++) Stalls.Swallow(() => Shared.Use(Fail));
        Stalls.Start("request", 4, () => Shared.Use(() => { }));
    }

    public static void ExhaustedPool() {
        Socket socket = Stalls.Connect();
        Stalls.Start("request", 6, () => Shared.Use(() => socket.Receive(new byte[1])));
    }

    static void Save() { Shared.table.EnterWriteLock(); }
    public static void LostReader() {
        Stalls.Park("ui", () => { Shared.table.EnterReadLock(); Thread.Sleep(-1); });
        Stalls.Start("saver", Save);
        while (Shared.table.WaitingWriteCount == 0) Thread.Sleep(5);
        Stalls.Start("reader", 6, Shared.table.EnterReadLock);
    }

    public static void DeadConsumer() {
        Stalls.Start("producer", 2, Shared.Produce);
        Stalls.Start("consumer", () => Stalls.Swallow(() => Shared.Consume(line => int.Parse(line)))).Join();
    }

    public static void StuckConsumer() {
        Stalls.Start("producer", 2, Shared.Produce);
        Stalls.Start("consumer", () => Shared.Consume(line => Shared.quit.WaitOne()));
    }

    public static void ShortCountdown() {
        Shared.Part(() => { });
        Shared.Part(() => { });
        Stalls.Swallow(() => Shared.Part(Fail));
        Stalls.Start("collector", () => Shared.parts.Wait());
    }

    public static void ShortBarrier() {
        Stalls.Swallow(() => Shared.Step(Fail));
        Stalls.Start("solver", 2, () => Shared.Step(() => { }));
        Thread.Sleep(550); // they wake and spin after 0.1, 0.3, 0.7 and 1.5 seconds
    }

    public static void LostPulse() {
        Shared.mailbox.Post();
        Stalls.Park("postman", Shared.mailbox.ReadBlindly);
    }

    static void Await(Job job) { job.done.Wait(); GC.KeepAlive(job); }
    public static void UnsetEvent() {
        Stalls.Park("client", () => { var job = new Job(); Stalls.Swallow(() => job.Run("x")); Await(job); });
    }

    public static void OpenResponses() {
        string url = Stalls.Serve(20000);
        for (int i = 0; i < 2; i++) Stalls.kept.Add(Stalls.Fetch(url));
        Stalls.Park("client", () => Stalls.Fetch(url));
    }

    static readonly Barrier both = new Barrier(2);
    static void Transfer(SemaphoreSlim first, SemaphoreSlim second) { first.Wait(); both.SignalAndWait(); second.Wait(); }
    public static void CrossedSemaphores() {
        Stalls.Start("east", () => Transfer(Shared.left, Shared.right));
        Stalls.Start("west", () => Transfer(Shared.right, Shared.left));
    }

    static void Handle() { Task.Delay(50).Wait(); }
    public static void FullPool() {
        ThreadPool.SetMaxThreads(Environment.ProcessorCount, Environment.ProcessorCount);
        for (int i = 0; i < 20 * Environment.ProcessorCount; i++) Task.Run((Action)Handle);
        for (int free = 1, ports; free > 0; Thread.Sleep(20)) ThreadPool.GetAvailableThreads(out free, out ports);
    }

    static void Inner() { Shared.left.Wait(); Shared.left.Release(); }
    static void Outer() { Shared.left.Wait(); Inner(); Shared.left.Release(); }
    public static void Reentry() { Stalls.Park("writer", Outer); }

    static async Task Audit() { await Shared.left.WaitAsync(); Shared.left.Release(); }
    static async Task Store() { await Shared.left.WaitAsync(); await Audit(); Shared.left.Release(); }
    public static void AsyncReentry() { for (int i = 0; i < 5; i++) Store(); }
}

static class Healthy {
    static void Slow() { Thread.Sleep(600000); }

    static async Task Listen() { for (;;) await Shared.work.WaitAsync(); }
    public static void IdleWorkers() {
        Stalls.Start("consumer", 3, () => Shared.Consume(line => { }));
        Stalls.Start("postman", 3, Shared.mailbox.Read);
        Stalls.Start("woken", 3, () => { for (;;) Shared.wake.Wait(); });
        for (int i = 0; i < 100; i++) Listen();
        for (int i = 0; i < 2; i++) {
            var own = new SemaphoreSlim(0, 1);
            Stalls.kept.Add(own);
            Stalls.Start("own" + i, () => own.Wait());
        }
        TcpListener listener = Stalls.Listen();
        Stalls.Start("acceptor", 3, () => { for (;;) lock (listener) listener.AcceptSocket(); });
        Socket socket = Stalls.Connect();
        Stalls.Start("session", () => socket.Receive(new byte[1]));
        Thread quitter = Stalls.Start("quitter", () => Shared.quit.WaitOne());
        Stalls.Start("joiner", quitter.Join);
        Stalls.Start("parked", () => new ManualResetEvent(false).WaitOne());
        Stalls.Start("host", () => Listen().Wait());
        var job = new Job();
        Stalls.kept.Add(job);
        Stalls.Start("client", () => job.done.Wait());
    }

    public static void BriefLock() {
        Stalls.Start("worker", 6, () => { for (;;) { Shared.Locked(() => { }); Thread.Sleep(3); } });
    }

    public static void Throttle() {
        Stalls.Start("download", 8, () => { for (;;) Shared.Throttled(() => Thread.Sleep(20)); });
    }

    public static void SlowThrottle() { Stalls.Start("download", 8, () => Shared.Throttled(Slow)); }
    public static void BusyPool() { Stalls.Start("request", 8, () => Shared.Use(Slow)); }

    public static void AsyncThrottle() {
        for (int i = 0; i < 50; i++) Shared.link.Connect("1", Task.Delay(600000), CancellationToken.None);
    }

    static async Task Flush() { using (await Shared.door.Enter()) await Task.Delay(600000); }
    static async Task Append() { using (await Shared.door.Enter()) { } }
    public static void HeldAsyncLock() {
        Flush();
        for (int i = 0; i < 5; i++) Append();
    }

    static void Refill(object state) { Shared.tokens.Release(); }
    public static void RateLimiter() {
        Stalls.kept.Add(new Timer(Refill, null, 600000, 600000));
        Stalls.Start("caller", 6, () => Shared.tokens.Wait());
    }

    public static void SlowConsumer() {
        Stalls.Start("producer", 2, Shared.Produce);
        Stalls.Start("consumer", () => Shared.Consume(line => Slow()));
    }

    static string Next() { return Shared.lines.Take(); }
    static void Report() { Shared.parts.Signal(); }
    public static void Helpers() {
        Stalls.Start("producer", Shared.Produce);
        Stalls.Start("consumer", () => { Next(); Slow(); });
        Report();
        Stalls.Start("part", 2, () => { Slow(); Report(); });
        Stalls.Start("collector", () => Shared.parts.Wait());
        Stalls.Start("prompt", () => Console.ReadLine());
    }

    public static void SlowParts() {
        Shared.Part(() => { });
        Stalls.Start("part", 2, () => Shared.Part(Slow));
        Stalls.Start("collector", () => Shared.parts.Wait());
        Stalls.Start("late", () => Shared.Step(Slow));
        Stalls.Start("solver", 2, () => Shared.Step(() => { }));
    }

    public static void Children() {
        Stalls.Start("supervisor", () => Stalls.Shell("cat").WaitForExit());
        Process child = Stalls.Shell("yes");
        Stalls.Start("reader", () => { while (child.StandardOutput.ReadLine() != null) Thread.Sleep(100); });
        Stalls.Start("waiter", child.WaitForExit);
    }

    public static void SlowServer() {
        string url = "http://" + Stalls.Listen().LocalEndpoint + "/";
        for (int i = 0; i < 3; i++) {
            Stalls.Park("client" + i, () => Stalls.Fetch(url));
            Thread.Sleep(200);
        }
    }

    static void Drain() { Shared.Consume(line => { }); }
    public static void NoExit() { new Thread(Drain) { Name = "flusher" }.Start(); }
}
