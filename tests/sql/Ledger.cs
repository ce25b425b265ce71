// Data whose every value the tests can work out: invoice i of 1,000 has the amount i / 4.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

namespace Books {
    enum State { Open, Paid }
    struct Point { public int x, y; }
    class Line { public decimal Price { get; set; } }
    class Party { public string name; }

    class Invoice {
        public int number;
        public double amount;
        public bool isLate;
        public State state;
        public DateTime due;
        public int? discount;
        public ulong checksum = ulong.MaxValue;
        public Point place = new Point { x = 1, y = 2 };
        public Party party;
        public List<Line> Lines = new List<Line>();
    }

    class Overdrawn : InvalidOperationException {
        public Overdrawn(string message) : base(message) { }
    }

    static class Ledger {
        static readonly List<Invoice> invoices = new List<Invoice>();
        static readonly Dictionary<string, Party> parties = new Dictionary<string, Party>();
        static Exception failure;
        static string essay;

        static void Fill() {
            foreach (string name in new[] { "ann", "bob", "\u00e9ve\u001b[2J\t" })
                parties[name] = new Party { name = name };
            for (int i = 0; i < 1000; i++) {
                var invoice = new Invoice {
                    number = i, amount = i / 4.0, isLate = i % 10 == 0, state = (State)(i % 2),
                    due = new DateTime(2020, 1, 1).AddDays(i), discount = i % 2 == 0 ? null : (int?)i,
                    party = i % 3 == 0 ? null : parties[i % 3 == 1 ? "ann" : "bob"],
                };
                invoice.Lines.Add(new Line { Price = i + 0.5m });
                invoices.Add(invoice);
                // Some in the major heap, and some in the nursery.
                if (i == 600) GC.Collect();
            }
            failure = new Overdrawn("no funds");
            essay = new string('z', 20000) + "the end";
            GCHandle.Alloc(new sbyte[100], GCHandleType.Pinned);
            for (int i = 0; i < 10; i++)
                GC.KeepAlive(new Party { name = "garbage" });
        }

        static void Main() {
            Thread.CurrentThread.Name = "clerk";
            Driver.Isolated(() => { Fill(); return null; });
            Console.WriteLine("ready");
            Console.ReadLine();
            GC.KeepAlive(failure);
            GC.KeepAlive(essay);
        }
    }
}
