// The benchmark's heap on Mono: `mono Orders.exe N` holds 3N small objects.
// It prints "ready", then answers each line on stdin with milliseconds:
//   major  what a full collection takes
//   stall  the longest that the process stood still since the last line
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Threading;

namespace Shop {
    class Order { public long id; public Order previous; public string note; public Line line; }
    class Line { public int quantity; public double price; }

    static class Program {
        static readonly List<Order> orders = new List<Order>();
        static long longestStallTicks;

        static void WatchForStalls() {
            for (long last = Stopwatch.GetTimestamp(); ; ) {
                Thread.Sleep(1);
                long now = Stopwatch.GetTimestamp();
                if (now - last > longestStallTicks) longestStallTicks = now - last;
                last = now;
            }
        }

        static void Main(string[] args) {
            for (int i = 0, n = int.Parse(args[0]); i < n; i++)
                orders.Add(new Order {
                    id = i, note = "n" + i, previous = i > 0 ? orders[i / 2] : null,
                    line = new Line { quantity = i, price = 0.5 * i },
                });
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
}
