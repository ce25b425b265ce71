// Works in phases, and says how much time each took. "run a b" starts a thread for each word,
// "counts" gives the nanoseconds so far, and "rest" ends the threads.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

static class Work
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining;
    const int Monotonic = 1, ThreadTime = 3;

    [DllImport("libc")] static extern int clock_gettime(int clock, long[] time);
    [DllImport("libc")] static extern int usleep(int microseconds);
    [DllImport("libc")] static extern long getrandom(byte[] into, long size, int flags);
    [DllImport("libz.so.1")] static extern ulong crc32(ulong sum, byte[] bytes, int size);

    static readonly ConcurrentDictionary<string, long> spent = new ConcurrentDictionary<string, long>();
    static readonly object gate = new object();
    static readonly byte[] bytes = new byte[1 << 16];
    static volatile bool isResting;
    static long sink, rounds;

    static long Now(int clock)
    {
        var time = new long[2];
        clock_gettime(clock, time);
        return time[0] * 1000000000 + time[1];
    }

    static void Timed(string name, Action phase, int clock = ThreadTime)
    {
        long start = Now(clock);
        phase();
        long took = Now(clock) - start;
        spent.AddOrUpdate(name, took, (_, sum) => sum + took);
    }

    [MethodImpl(Apart)] static long Step(long x) { return x * 31 + 7; }

    [MethodImpl(Apart)] static void Mix(int count)
    {
        long x = sink;
        for (int i = 0; i < count; i++) x = x * 6364136223846793005 + (x >> 9); // hot line
        sink = x;
    }

    [MethodImpl(Apart)] static void Heavy() { Mix(1500000); }
    [MethodImpl(Apart)] static void Light() { Mix(500000); }
    // Spends its time in prologs and epilogs.
    [MethodImpl(Apart)] static void Calls() { for (int i = 0; i < 300000; i++) sink = Step(sink); }
    [MethodImpl(Apart)] static void Kernel() { for (int i = 0; i < 1500; i++) getrandom(bytes, 256, 0); }
    [MethodImpl(Apart)] static void Brief() { Mix(700000); }
    [MethodImpl(Apart)] static void Library() { for (int i = 0; i < 40; i++) crc32(0, bytes, bytes.Length); }
    [MethodImpl(Apart)] static int Descend(int depth)
    {
        if (depth == 0) Mix(1000000);
        return depth == 0 ? 0 : Descend(depth - 1) + 1;
    }
    [MethodImpl(Apart)] static void Deep() { Descend(600); }
    [MethodImpl(Apart)] static void Abyss() { Descend(9000); }

    static Action Compile()
    {
        var method = new DynamicMethod("Fresh", null, null, typeof(Work), true);
        var code = method.GetILGenerator();
        code.Emit(OpCodes.Ldc_I4, 1000000);
        code.Emit(OpCodes.Call, new Action<int>(Mix).Method);
        code.Emit(OpCodes.Ret);
        return (Action)method.CreateDelegate(typeof(Action));
    }

    [MethodImpl(Apart)] static void Collect() { for (int i = 0; i < 100000; i++) GC.KeepAlive(new byte[200]); }
    [MethodImpl(Apart)] static void Nap() { Thread.Sleep(30); }
    [MethodImpl(Apart)] static void NapNatively() { usleep(20000); }
    [MethodImpl(Apart)] static void Queue() { if (Monitor.TryEnter(gate, 40)) Monitor.Exit(gate); }

    static void Round(string kind)
    {
        switch (kind) {
        case "phases":
            Timed("Heavy", Heavy);
            Timed("Light", Light);
            Timed("Calls", Calls);
            Timed("Kernel", Kernel);
            break;
        case "brief":
            var thread = new Thread(() => Timed("Brief", Brief));
            thread.Start();
            thread.Join();
            break;
        case "late":
            Timed("Fresh", Compile());
            Timed("Library", Library);
            Timed("Deep", Deep);
            break;
        case "server":
            Timed("Nap", Nap, Monotonic);
            Timed("NapNatively", NapNatively, Monotonic);
            Timed("Queue", Queue, Monotonic);
            Timed("Heavy", Heavy, Monotonic);
            break;
        case "abyss": Timed("Abyss", Abyss); break;
        case "collect": Timed("Collect", Collect); break;
        case "tiny": Mix(20000); break;
        case "idle": Thread.Sleep(500); break;
        default: Timed("Light", Light); break;
        }
        Interlocked.Increment(ref rounds);
    }

    static void Main()
    {
        var threads = new List<Thread>();
        Monitor.Enter(gate);
        Console.WriteLine("ready");
        for (string line; (line = Console.ReadLine()) != null && line != "exit";) {
            foreach (string kind in line.Split(new[] { ' ' }).Skip(1)) {
                threads.Add(new Thread(() => { while (!isResting) Round(kind); }) {
                    Name = "the worker for " + kind, IsBackground = true });
                threads.Last().Start();
            }
            if (line == "rest") {
                isResting = true;
                threads.ForEach(thread => thread.Join());
                threads.Clear();
                isResting = false;
            }
            Console.WriteLine(line == "rounds" ? "{\"rounds\": " + rounds + "}" :
                "{" + string.Join(", ", spent.Select(p => "\"" + p.Key + "\": " + p.Value)) + "}");
        }
    }
}
