// How a benchmark's heap talks to measure.py. It prints "ready", then answers each line on stdin
// with milliseconds:
//   major  what a full collection takes
//   stall  the longest that the process stood still since the last line
using System;
using System.Diagnostics;
using System.Globalization;
using System.Threading;

static class Workload {
    static long longestStallTicks;

    static void WatchForStalls() {
        for (long last = Stopwatch.GetTimestamp(); ; ) {
            Thread.Sleep(1);
            long now = Stopwatch.GetTimestamp();
            if (now - last > longestStallTicks) longestStallTicks = now - last;
            last = now;
        }
    }

    public static void Serve() {
        GC.Collect();
        new Thread(WatchForStalls) { IsBackground = true }.Start();
        Console.WriteLine("ready");

        for (string request; (request = Console.ReadLine()) != null; ) {
            Thread.Sleep(5); // lets the watcher see a stall that has only just ended
            long ticks = Interlocked.Exchange(ref longestStallTicks, 0);
            if (request == "major") {
                long start = Stopwatch.GetTimestamp();
                GC.Collect();
                ticks = Stopwatch.GetTimestamp() - start;
            }
            Console.WriteLine((1000.0 * ticks / Stopwatch.Frequency).ToString(CultureInfo.InvariantCulture));
        }
    }
}
