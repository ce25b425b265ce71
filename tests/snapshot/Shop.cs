// A Mono heap with something in every part. It obeys lines such as "orders 5", as shop.c does.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Shop {
    enum State : byte { Open, Paid = 7 }

    struct Line {
        public string product;
        public ushort quantity;
    }

    class Document {
        public int id;
    }

    class Order : Document {
        public Order next;
        public string note;
        public Line[] lines = new Line[2];
        public Line first;
        public double price = 2.5;
        public State state = State.Paid;
    }

    class Scrap {
        public long weight = 1;
    }

    class Ledger {
        public int[,] totals = new int[2, 3];
        ~Ledger() { totals = null; }
    }

    static class Store {
        static Order orders;
        static sbyte[] archive;
        static Scrap scrap;
        [ThreadStatic] static Ledger ledger;
        static ConditionalWeakTable<object, Ledger> ledgers = new ConditionalWeakTable<object, Ledger>();

        static void Repeat(string verb) {
            switch (verb) {
            case "orders":
                orders = new Order { next = orders, id = orders == null ? 1 : orders.id + 1 };
                orders.lines[1].quantity = orders.first.quantity = 7;
                break;
            case "scraps": scrap = new Scrap(); scrap.weight++; scrap = null; break;
            case "buffers": GCHandle.Alloc(new sbyte[1000], GCHandleType.Pinned); break;
            case "handles": GCHandle.Alloc(orders); break;
            case "collect": GC.Collect(); GC.WaitForPendingFinalizers(); break;
            case "note": orders.note = "rush " + (char)0xe9; break;
            default: throw new ArgumentException(verb);
            }
        }

        static void Obey(string verb, int count) {
            if (verb == "archive") {
                archive = new sbyte[count];
                archive[count - 1] = 42;
                GCHandle.Alloc(archive, GCHandleType.Weak);
                ledgers.Add(archive, new Ledger());
                return;
            }
            while (count-- > 0)
                Repeat(verb);
        }

        // Far down the stack, so that no frame that waits for input inherits a stale reference.
        static void ObeyBelow(int frames, string[] words) {
            if (frames == 0)
                Obey(words[0], int.Parse(words[1]));
            else
                ObeyBelow(frames - 1, words);
            GC.KeepAlive(words);
        }

        static void Main() {
            Thread.CurrentThread.Name = "clerk";
            ledger = new Ledger();
            var held = new Document();
            Console.WriteLine("ok");
            for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("ok"))
                ObeyBelow(1000, line.Split(' '));
            GC.KeepAlive(held);
            GC.KeepAlive(ledger);
        }
    }
}
