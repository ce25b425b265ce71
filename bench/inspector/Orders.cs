// The benchmark's heap on Mono: `mono Orders.exe N` holds 3N small objects.
using System.Collections.Generic;
using System.Threading;

namespace Shop {
    class Order { public long id; public Order previous; public string note; public Line line; }
    class Line { public int quantity; public double price; }

    static class Program {
        static readonly List<Order> orders = new List<Order>();

        static void Fill(int count) {
            for (int i = 0; i < count; i++)
                orders.Add(new Order {
                    id = i, note = "n" + i, previous = i > 0 ? orders[i / 2] : null,
                    line = new Line { quantity = i, price = 0.5 * i },
                });
        }

        static void Main(string[] args) {
            // On a thread that ends, or a stale stack slot might keep one of the list's earlier arrays.
            var filler = new Thread(() => Fill(int.Parse(args[0])));
            filler.Start();
            filler.Join();
            Workload.Serve();
        }
    }
}
