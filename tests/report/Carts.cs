// A leak with long generic names, classes whose short names collide, a blocked finalizer, and a
// buffer that is pinned twice.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

namespace Shop {
    class Order {
        public class Item { }
        public Item[] items = new Item[100];
    }

    class Cart {
        public class Item { }
        public Item[] items = new Item[100];
        public Order order = new Order();
    }

    class Receipt {
        public static readonly ManualResetEvent printing = new ManualResetEvent(false);
        public byte[] image = new byte[4000];
        ~Receipt() {
            printing.Set();
            Thread.Sleep(Timeout.Infinite);
        }
    }

    static class Program {
        static readonly Dictionary<KeyValuePair<int, KeyValuePair<long, string>>, List<Cart>> carts =
            new Dictionary<KeyValuePair<int, KeyValuePair<long, string>>, List<Cart>>();

        static void Fill() {
            for (int i = 0; i < 3000; i++)
                carts[new KeyValuePair<int, KeyValuePair<long, string>>(i, default(KeyValuePair<long, string>))] =
                    new List<Cart> { new Cart() };
            for (int i = 0; i < 400; i++)
                new Receipt();
        }

        static void Main() {
            var filler = new Thread(Fill);
            filler.Start();
            filler.Join();
            GC.Collect();
            Receipt.printing.WaitOne();
            var buffer = new byte[100];
            GCHandle.Alloc(buffer, GCHandleType.Pinned);
            Console.WriteLine("ready");
            Console.ReadLine();
            GC.KeepAlive(buffer);
        }
    }
}
