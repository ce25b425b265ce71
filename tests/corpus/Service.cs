// A service with a bounded cache that warms and then churns. Beside it grows what its first
// argument names, unless that is "nothing". Each line is a round of requests, and "run" starts
// rounds without end. The second argument is the cache's size in MiB.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Threading;

namespace Service {
    class Page {
        public byte[] body;
    }

    class Receipt {
        readonly byte[] signature = new byte[40];
        public void OnClosing() { }
    }

    class PageCache {
        readonly Dictionary<int, Page> pages = new Dictionary<int, Page>();
        readonly Random random = new Random(1);
        public int capacity;

        public void Fetch(int key) {
            pages.Remove(key - capacity);
            pages[key] = new Page { body = new byte[random.Next(1000, 3000)] };
        }
    }

    class Ledger {
        public readonly List<Receipt> receipts = new List<Receipt>();
        public readonly List<string> lines = new List<string>();
        public List<long> timings;
        public MemoryStream journal;
        public event Action Closing;
    }

    static class Program {
        static readonly PageCache cache = new PageCache();
        static readonly Ledger ledger = new Ledger();
        static readonly ConcurrentQueue<Receipt> outbox = new ConcurrentQueue<Receipt>();
        static int requests;

        static void Record(string way) {
            switch (way) {
            case "receipts": ledger.receipts.Add(new Receipt()); break;
            case "lines": ledger.lines.Add("request " + requests); break;
            case "event": ledger.Closing += new Receipt().OnClosing; break;
            case "timings": (ledger.timings = ledger.timings ?? new List<long>(new long[600000])).Add(1); break;
            case "journal": (ledger.journal = ledger.journal ?? new MemoryStream(8 << 20)).WriteByte(1); break;
            case "outbox":
                outbox.Enqueue(new Receipt());
                if (outbox.Count == 3000)
                    for (Receipt sent; outbox.TryDequeue(out sent);) { }
                break;
            }
        }

        // Two rounds fill the cache, and six leak a hundredth of its size.
        static void Round(string way) {
            for (int i = 0; i < cache.capacity / 2; i++) {
                cache.Fetch(requests++);
                if (requests % 16 == 0)
                    Record(way);
            }
        }

        static void Main(string[] arguments) {
            cache.capacity = int.Parse(arguments[1]) * 512;
            Console.WriteLine("ready");
            for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("ok")) {
                Round(arguments[0]);
                if (line != "run")
                    continue;
                Round(arguments[0]);
                new Thread(() => {
                    for (;; Thread.Sleep(100))
                        Round(arguments[0]);
                }) { Name = "server", IsBackground = true }.Start();
            }
        }
    }
}
