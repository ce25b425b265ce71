// Programs that run out of something, and healthy ones that look like them. The argument names one.
// All sockets are on loopback, to the program's own listener.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Net;
using System.Net.Sockets;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

namespace Limits {
class Peer { public Socket socket; }
class Journal { public Dictionary<int, StreamWriter> writers = new Dictionary<int, StreamWriter>(); }
class Link { public Link next; public FileStream stream; }

static class Descriptors {
    static List<Peer> peers = new List<Peer>();
    static Journal journal = new Journal();
    static List<Process> children = new List<Process>();
    static List<FileSystemWatcher> watchers = new List<FileSystemWatcher>();
    static List<WebResponse> responses = new List<WebResponse>();
    static List<object> kept = new List<object>();
    static Link chain;
    static Exception lastError;

    [DllImport("libc")] static extern int dup(int fd);
    [DllImport("libc")] static extern int getrlimit(int resource, long[] limits);

    static TcpListener Listen() {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        kept.Add(listener);
        return listener;
    }

    static void Accept(TcpListener listener) {
        using (var visitor = new TcpClient(AddressFamily.InterNetwork)) {
            visitor.Connect((IPEndPoint)listener.LocalEndpoint);
            peers.Add(new Peer { socket = listener.AcceptSocket() });
        }
    }

    public static void Sockets() {
        var listener = Listen();
        try { for (;;) Accept(listener); } catch (SocketException e) { lastError = e; }
    }

    public static void HalfClosed() {
        var listener = Listen();
        for (int i = 0; i < 150; i++) Accept(listener);
    }

    public static void Server() {
        var listener = Listen();
        for (int i = 0; i < 150; i++) {
            var client = new TcpClient(AddressFamily.InterNetwork);
            client.Connect((IPEndPoint)listener.LocalEndpoint);
            kept.Add(client);
            peers.Add(new Peer { socket = listener.AcceptSocket() });
        }
    }

    public static void ThreadForEachClient() {
        var listener = Listen();
        for (int i = 0; i < 220; i++) {
            kept.Add(new TcpClient("127.0.0.1", ((IPEndPoint)listener.LocalEndpoint).Port));
            var client = listener.AcceptTcpClient();
            new Thread(() => new StreamReader(client.GetStream()).ReadLine()) { IsBackground = true }.Start();
        }
    }

    public static void Writers() {
        Directory.CreateDirectory("logs");
        for (int i = 0; i < 220; i++) journal.writers[i] = new StreamWriter("logs/" + i);
    }

    static void Repeat(int count, Action step) {
        new Thread(() => { for (int i = 0; i < count; i++) { step(); Thread.Sleep(10); } }) {
            IsBackground = true }.Start();
    }

    public static void Growing() {
        Writers();
        var writers = journal.writers;
        Repeat(3000, () => writers[writers.Count] = new StreamWriter("logs/" + writers.Count));
    }

    // Its files stay the same while something else grows.
    public static void Steady() {
        Writers();
        Repeat(200, () => dup(0));
    }

    public static void Chain() {
        File.WriteAllText("settings", "x");
        for (int i = 0; i < 220; i++) chain = new Link { next = chain, stream = File.OpenRead("settings") };
    }

    public static void Undisposed() {
        File.WriteAllText("settings", "x");
        for (int i = 0; i < 150; i++) File.OpenRead("settings").ReadByte();
    }

    public static void Disposed() {
        File.WriteAllText("settings", "x");
        for (int i = 0; i < 500; i++)
            using (var stream = File.OpenRead("settings")) kept.Add(stream);
    }

    public static void Burst() {
        File.WriteAllText("settings", "x");
        var open = new List<Stream>();
        try { for (;;) open.Add(File.OpenRead("settings")); } catch (IOException e) { lastError = e; }
        foreach (var stream in open) stream.Dispose();
    }

    public static void Pipes() {
        for (int i = 0; i < 28; i++) {
            var child = Process.Start(new ProcessStartInfo("/bin/true") {
                UseShellExecute = false, RedirectStandardOutput = true, RedirectStandardError = true });
            child.WaitForExit();
            children.Add(child);
        }
    }

    public static void Watchers() {
        for (int i = 0; i < 28; i++)
            watchers.Add(new FileSystemWatcher(".") { EnableRaisingEvents = true });
    }

    public static void Responses() {
        var listener = Listen();
        ServicePointManager.DefaultConnectionLimit = 1000;
        new Thread(() => {
            var answer = Encoding.ASCII.GetBytes(
                "HTTP/1.1 200 OK\r\nContent-Length: 20000\r\n\r\n" + new string('x', 20000));
            for (;;)
                using (var socket = listener.AcceptSocket()) {
                    socket.Receive(new byte[4096]);
                    socket.Send(answer);
                }
        }) { IsBackground = true }.Start();
        for (int i = 0; i < 110; i++) {
            var request = WebRequest.Create("http://" + listener.LocalEndpoint + "/");
            request.Proxy = null;
            responses.Add(request.GetResponse());
        }
    }

    public static void Native() {
        var limits = new long[2];
        getrlimit(7, limits);
        for (long i = 0; i < limits[0] - 20; i++) dup(0);
    }

    static void Say(string name, IntPtr fd) { Console.WriteLine(name + " " + fd); }

    // One of each, with its number.
    public static void Mixed() {
        var disposed = File.Create("disposed");
        var handle = disposed.SafeFileHandle;
        disposed.Dispose();
        var listener = Listen();
        Say("listener", listener.Server.Handle);
        Accept(listener);
        Say("half", peers[0].socket.Handle);
        var closed = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        closed.Close();
        var odd = File.Create("odd\u001b[31m\n<é>");
        journal.writers[0] = new StreamWriter(odd);
        Say("odd", odd.SafeFileHandle.DangerousGetHandle());
        var borrower = new FileStream(odd.SafeFileHandle.DangerousGetHandle(), FileAccess.Write, false);
        chain = new Link { stream = File.Create("gone") };
        File.Delete("gone");
        Say("gone", chain.stream.SafeFileHandle.DangerousGetHandle());
        var udp = new UdpClient(new IPEndPoint(IPAddress.Loopback, 0));
        Say("udp", udp.Client.Handle);
        var fresh = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        Say("fresh", fresh.Handle);
        kept.AddRange(new object[] { disposed, handle, closed, borrower, udp, fresh, new AutoResetEvent(false) });
        var dropper = new Thread(() => Say("dropped", File.Create("dropped").SafeFileHandle.DangerousGetHandle()));
        dropper.Start();
        dropper.Join();
        Say("port", (IntPtr)((IPEndPoint)listener.LocalEndpoint).Port);
    }
}

static class Threads {
    static BlockingCollection<Action> jobs = new BlockingCollection<Action>();
    static AutoResetEvent bell = new AutoResetEvent(false);
    static object gate = new object();
    static Timer timer;

    static void Start(int count, ThreadStart run) {
        for (int i = 0; i < count; i++) new Thread(run, 256 << 10) { IsBackground = true }.Start();
    }

    static void Poll() { for (;;) Thread.Sleep(60000); }
    static void Wait() { new ManualResetEvent(false).WaitOne(); }
    static void Drain() { foreach (var line in new BlockingCollection<string>().GetConsumingEnumerable()) {} }
    static void Work() { foreach (var job in jobs.GetConsumingEnumerable()) job(); }
    static void Answer() { for (;;) bell.WaitOne(); }
    static void Serve() { lock (gate) for (;;) Monitor.Wait(gate); }

    public static void Timers() {
        var done = new ManualResetEvent(false);
        int ticks = 0;
        timer = new Timer(_ => {
            Start(10, Poll);
            if (++ticks < 22) timer.Change(1, -1); else done.Set();
        });
        timer.Change(1, -1);
        done.WaitOne();
    }

    public static void Waiters() { Start(220, Wait); }
    public static void Loggers() { Start(220, Drain); }
    public static void Pools() { Start(210, Work); Start(210, Answer); Start(210, Serve); }
}

static class Assemblies {
    static AssemblyBuilder Define(string name, AssemblyBuilderAccess access) {
        var assembly = AppDomain.CurrentDomain.DefineDynamicAssembly(new AssemblyName(name), access);
        (access == AssemblyBuilderAccess.Run ? assembly.DefineDynamicModule(name)
            : assembly.DefineDynamicModule(name, name + ".dll")).DefineType("Step").CreateType();
        return assembly;
    }

    static void Build(string name) { Define(name, AssemblyBuilderAccess.Save).Save(name + ".dll"); }

    public static void Reloaded() {
        Build("Job");
        for (int i = 0; i < 60; i++) Assembly.Load(File.ReadAllBytes("Job.dll"));
    }

    public static void Scripts() {
        for (int i = 0; i < 120; i++) Define("Script_" + Guid.NewGuid().ToString("N"), AssemblyBuilderAccess.Run);
    }

    public static void Compiled() {
        for (int i = 0; i < 100; i++) {
            var name = Path.GetFileNameWithoutExtension(Path.GetRandomFileName());
            Build(name);
            Assembly.Load(File.ReadAllBytes(name + ".dll"));
        }
    }

    public static void Serializers() {
        for (int i = 0; i < 30; i++)
            new System.Xml.Serialization.XmlSerializer(typeof(Order), new System.Xml.Serialization.XmlRootAttribute("o"))
                .Serialize(TextWriter.Null, new Order());
    }

    public static void Plugins() {
        Build("Job");
        for (int i = 0; i < 200; i++) Assembly.LoadFrom("Job.dll");
        for (int i = 0; i < 30; i++) Define("Proxy" + i, AssemblyBuilderAccess.Run);
    }
}

public class Order { public int Id; }

static class Memory {
    static List<byte[]> cache = new List<byte[]>();
    static Exception lastError;

    [DllImport("libc")] static extern int setrlimit(int resource, long[] limits);

    static void Send() {
        var body = new MemoryStream();
        for (var block = new byte[1 << 20];;) body.Write(block, 0, block.Length);
    }

    static void Fill(int count, int size) {
        var random = new Random(1);
        for (int i = 0; i < count; i++) {
            cache.Add(new byte[size]);
            random.NextBytes(cache[i]);
        }
    }

    static void Decode() { Marshal.AllocHGlobal((IntPtr)(1L << 36)); }
    static void Refuse() { throw new OutOfMemoryException("too large a picture"); }

    static void Catch(Action action) {
        var job = new Thread(() => { try { action(); } catch (OutOfMemoryException e) { lastError = e; } });
        job.Start();
        job.Join();
    }

    public static void Upload() { Catch(Send); }
    public static void Full() { Catch(() => Fill(int.MaxValue, 100000)); cache.RemoveRange(0, 20); }
    public static void NearlyFull() { Fill(26, 1 << 20); }
    public static void Pretended() { Catch(Refuse); }
    public static void Garbage() {
        Fill(26, 1 << 20);
        GC.Collect();
        cache.Clear();
    }
    public static void Unthrown() { lastError = new OutOfMemoryException(); }

    public static void AddressSpace() {
        setrlimit(9, new long[] { 8L << 30, 8L << 30 });
        Catch(Decode);
    }
}

static class Program {
    static void Main(string[] arguments) {
        // Before the descriptors run out.
        Console.WriteLine("started");
        var input = Console.In;
        var names = arguments[0].Split(new[] { '.' });
        Type.GetType("Limits." + names[0]).GetMethod(names[1]).Invoke(null, null);
        Console.WriteLine("ready");
        input.ReadLine();
    }
}
}
