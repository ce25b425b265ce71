// Allocates from known sites and counts what it allocates. Requests come one a line:
//   run NAME...   starts a thread for each workload
//   counts        the bytes so far of each site, by its method's name
//   rest          ends the threads
//   minor, major  a collection, on a thread that is new
//   minors N      that many, quickly; also `majors N`
//   collections   how many there have been
//   unload        unloads an app domain, which stops the world to collect nothing
//   pin           fills the nursery with pinned objects, which degrades allocation
//   hoard         keeps large objects that a short-lived thread makes
//   stall MS      a collection that takes MS to stop one thread
//   crowd N       starts N threads that only wait
//   disband       ends those
//   wake NAME     has one of those run a workload, or make a `major` collection
//   compile       has the JIT run a static constructor that allocates
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Small { public long a, b; }
class Medium { public long a, b, c, d, e, f, g, h, i, j; }
class Shared { public long a; }
class Fast { public long a, b, c, d; }
class Slow { public long a, b, c, d; }
class Brief { public long a, b, c, d; }

// Each thread has its own.
class Sites {
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    public static readonly string[] Names = {
        "MakeSmall", "MakeMedium", "MakeBytes", "MakeString", "MakeLarge", "MakeMatrix", "MakeClone",
        "MakeOneShared", "MakeOtherShared", "MakeFast", "MakeSlow", "MakeBrief", "MakeVarying",
        "MakeHuge", "MakeFastBytes", "MakeSlowBytes", "MakeBarelyLarge",
    };
    public readonly long[] bytes = new long[Names.Length + 16];
    public object sink;
    readonly long[] model = new long[12];
    uint seed = 1;

    public int Next(int bound) {
        seed = seed * 1664525 + 1013904223;
        return (int)((seed >> 8) % bound);
    }

    // An object's header has 16 bytes, an array's 32, a string's 20 and its terminator 2.
    [MethodImpl(Apart)] public void MakeSmall() { sink = new Small(); bytes[0] += 32; }
    [MethodImpl(Apart)] public void MakeMedium() { sink = new Medium(); bytes[1] += 96; }
    [MethodImpl(Apart)] public void MakeBytes() { sink = new byte[1000]; bytes[2] += 1032; }
    [MethodImpl(Apart)] public void MakeString() { sink = new string('x', 53); bytes[3] += 128; }
    [MethodImpl(Apart)] public void MakeLarge() { sink = new int[10000]; bytes[4] += 40032; }
    [MethodImpl(Apart)] public void MakeMatrix() { sink = new short[10, 10]; bytes[5] += 248; }
    [MethodImpl(Apart)] public void MakeClone() { sink = model.Clone(); bytes[6] += 128; }
    [MethodImpl(Apart)] public void MakeOneShared() { sink = new Shared(); bytes[7] += 24; }
    [MethodImpl(Apart)] public void MakeOtherShared() { sink = new Shared(); bytes[8] += 24; }
    [MethodImpl(Apart)] public void MakeFast() { sink = new Fast(); bytes[9] += 48; }
    [MethodImpl(Apart)] public void MakeSlow() { sink = new Slow(); bytes[10] += 48; }
    [MethodImpl(Apart)] public void MakeBrief() { sink = new Brief(); bytes[11] += 48; }
    [MethodImpl(Apart)] public void MakeHuge() { sink = new double[250000]; bytes[13] += 2000032; }
    [MethodImpl(Apart)] public void MakeFastBytes() { sink = new sbyte[96]; bytes[14] += 128; }
    [MethodImpl(Apart)] public void MakeSlowBytes() { sink = new sbyte[96]; bytes[15] += 128; }
    [MethodImpl(Apart)] public void MakeBarelyLarge() { sink = new char[4500]; bytes[16] += 9032; }

    [MethodImpl(Apart)] public void MakeVarying() {
        int length = Next(900);
        sink = new ulong[length];
        bytes[12] += 32 + 8 * length;
    }

    public void Think(int steps) {
        for (int i = 0; i < steps; i++)
            Next(7);
    }
}

static class Table {
    public static readonly object[] rows = new object[200];

    // Written out, it would not run until the class is used. This way the JIT runs it.
    static readonly bool isFilled = Fill();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static bool Fill() {
        for (int i = 0; i < rows.Length; i++) {
            rows[i] = new decimal[1000];
            Thread.Sleep(1);
        }
        return true;
    }
}

static class Allocators {
    static readonly List<Sites> counted = new List<Sites>();
    static readonly List<Thread> threads = new List<Thread>();
    static volatile bool isResting;

    [DllImport("libc")] static extern int pthread_sigmask(int how, long[] set, long[] old);
    [DllImport("libc")] static extern int usleep(int microseconds);
    [DllImport("libc")] static extern int prctl(int option, long value);

    static void Repeat(int times, Action action) {
        for (int i = 0; i < times; i++)
            action();
    }

    // A fixed pattern, in which the same objects end every buffer.
    static void Pattern(Sites sites) {
        for (int round = 0; round < 100; round++) {
            for (int i = 0; i < 10; i++)
                sites.MakeSmall();
            sites.MakeMedium();
            sites.MakeBytes();
            sites.MakeString();
            sites.MakeString();
            sites.MakeMatrix();
            sites.MakeClone();
        }
        sites.MakeLarge();
    }

    static void Shuffled(Sites sites) {
        int choice = sites.Next(10000);
        if (choice < 7000) sites.MakeSmall();
        else if (choice < 8500) sites.MakeString();
        else if (choice < 9200) sites.MakeClone();
        else if (choice < 9700) sites.MakeMatrix();
        else if (choice < 9900) sites.MakeBytes();
        else if (choice < 9995) sites.MakeVarying();
        else sites.MakeLarge();
    }

    static void Phases(Sites sites) {
        for (int i = 0; i < 100000; i++)
            sites.MakeSmall();
        for (int i = 0; i < 20000; i++) {
            sites.MakeString();
            sites.Think(40);
        }
        sites.MakeHuge();
    }

    static void Twins(Sites sites) {
        sites.MakeOneShared();
        for (int i = 0; i < 3; i++)
            sites.MakeOtherShared();
    }

    static void Gentle(Sites sites) {
        for (int i = 0; i < 20; i++)
            Shuffled(sites);
        Thread.Sleep(1);
    }

    // Gives up its processor tens of thousands of times a second.
    static void Restless(Sites sites) {
        const int SetTimerSlack = 29;
        prctl(SetTimerSlack, 1);
        for (int i = 0; i < 100; i++)
            Shuffled(sites);
        usleep(10);
    }

    static void Burst(Sites sites) {
        Repeat(10000, sites.MakeOneShared);
        Repeat(30000, sites.MakeOtherShared);
    }

    // Most of the bytes come in a small part of the time.
    static void Uneven(Sites sites) {
        Repeat(30000, sites.MakeOneShared);
        for (int i = 0; i < 10000; i++) {
            sites.MakeOtherShared();
            sites.Think(200);
        }
    }

    // Keeps one thread at a time alive for a few milliseconds.
    static void Relay(Sites sites) {
        OnNewThread(() => Repeat(200000, sites.MakeBrief));
    }

    static readonly Dictionary<string, Action<Sites>> workloads =
        new Dictionary<string, Action<Sites>> {
            {"pattern", Pattern}, {"shuffled", Shuffled}, {"phases", Phases}, {"twins", Twins},
            {"gentle", Gentle}, {"restless", Restless}, {"relay", Relay}, {"uneven", Uneven},
            {"requests", sites => { Burst(sites); Thread.Sleep(20); }},
            {"computing", sites => { Burst(sites); sites.Think(1000000); }},
            {"spawning", sites => OnNewThread(() => { })},
            {"large", sites => sites.MakeLarge()},
            {"barely-large", sites => sites.MakeBarelyLarge()},
            {"fast", sites => sites.MakeFast()},
            {"slow", sites => { sites.MakeSlow(); sites.Think(10); }},
            {"fast-bytes", sites => sites.MakeFastBytes()},
            {"slow-bytes", sites => { sites.MakeSlowBytes(); sites.Think(20); }},
        };

    static void Run(Action<Sites> workload) {
        var sites = new Sites();
        counted.Add(sites);
        threads.Add(new Thread(() => { while (!isResting) workload(sites); }) { IsBackground = true });
        threads.Last().Start();
    }

    static readonly BlockingCollection<Action> forTheCrowd = new BlockingCollection<Action>();
    static readonly List<Thread> crowd = new List<Thread>();

    static void JoinCrowd() {
        crowd.Add(new Thread(() => forTheCrowd.Take()(), 256 << 10) { IsBackground = true });
        crowd.Last().Start();
    }

    static void Disband() {
        Repeat(crowd.Count, () => forTheCrowd.Add(() => {}));
        crowd.ForEach(thread => thread.Join());
    }

    static void Wake(string name) {
        var sites = new Sites();
        counted.Add(sites);
        var done = new ManualResetEvent(name != "major");
        forTheCrowd.Add(() => {
            if (name == "major")
                GC.Collect(1);
            while (name != "major" && !isResting)
                workloads[name](sites);
            done.Set();
        });
        done.WaitOne();
    }

    static string Counts(string request) {
        if (request == "collections")
            return "{\"all\": " + (GC.CollectionCount(0) + GC.CollectionCount(1)) + "}";
        return "{" + string.Join(", ", Sites.Names.Select((name, i) =>
            "\"" + name + "\": " + counted.Sum(sites => sites.bytes[i]))) + "}";
    }

    static void OnNewThread(ThreadStart action) {
        var thread = new Thread(action);
        thread.Start();
        thread.Join();
    }

    // A thread that blocks every signal cannot be suspended by one.
    static void Stall(int milliseconds) {
        long[] all = new long[16], old = new long[16];
        all[0] = -1;
        var isDeaf = new ManualResetEvent(false);
        var deaf = new Thread(() => {
            usleep(0);
            pthread_sigmask(0, all, old);
            isDeaf.Set();
            usleep(milliseconds * 1000);
            pthread_sigmask(2, old, null);
        });
        deaf.Start();
        isDeaf.WaitOne();
        GC.Collect(0);
        deaf.Join();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int UseTable() { return Table.rows.Length; }

    static void Main() {
        Console.WriteLine("ready");
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine(Counts(line))) {
            string[] words = line.Split(new[] {' '});
            switch (words[0]) {
            case "run":
                foreach (string name in words.Skip(1))
                    Run(workloads[name]);
                break;
            case "rest":
                isResting = true;
                threads.ForEach(thread => thread.Join());
                isResting = false;
                break;
            case "minor": OnNewThread(() => GC.Collect(0)); break;
            case "major": OnNewThread(() => GC.Collect(1)); break;
            case "minors": Repeat(int.Parse(words[1]), () => GC.Collect(0)); break;
            case "majors": Repeat(int.Parse(words[1]), () => GC.Collect(1)); break;
            case "unload": AppDomain.Unload(AppDomain.CreateDomain("brief")); break;
            case "pin":
                Repeat(100000, () => GCHandle.Alloc(new byte[64], GCHandleType.Pinned));
                break;
            case "hoard":
                OnNewThread(() => Repeat(10, () => GCHandle.Alloc(new byte[2 << 20])));
                break;
            case "stall": Stall(int.Parse(words[1])); break;
            case "crowd": Repeat(int.Parse(words[1]), JoinCrowd); break;
            case "disband": Disband(); break;
            case "wake": Wake(words[1]); break;
            case "compile": UseTable(); break;
            }
        }
    }
}
