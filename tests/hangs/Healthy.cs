// Busy in all the ways that a glance could take for a hang or a crash.
using System;
using System.Collections.Concurrent;
using System.Threading;
using System.Threading.Tasks;

class Litter {
    ~Litter() { lock (Healthy.gate) { } }
}

static class Healthy {
    public static readonly object gate = new object();
    static Exception last;
    static string nothing;

    static void Repeat(string name, Action step) {
        new Thread(() => { for (;;) { step(); Thread.Sleep(5); } }) { Name = name, IsBackground = true }.Start();
    }

    static async Task Work() { await Task.Delay(2); }

    static void Main() {
        for (int i = 0; i < 3; i++)
            Repeat("contender" + i, () => { lock (gate) Thread.Sleep(3); });
        Repeat("blocker", () => Work().Wait());
        Repeat("thrower", () => { try { GC.KeepAlive(nothing.Length); } catch (Exception e) { last = e; } });
        Repeat("collector", () => { for (int i = 0; i < 20; i++) new Litter(); GC.Collect(0); Thread.Sleep(20); });
        var queue = new BlockingCollection<int>();
        Task.Run(() => queue.Take());
        // A long queue, which the pool works off steadily.
        for (int i = 0; i < 50; i++)
            Task.Run(async () => { for (;;) { Thread.Sleep(10); await Task.Yield(); } });
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}
