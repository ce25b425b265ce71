// The benchmark's heap on Mono: `mono Orders.exe N` holds 3N small objects.
using System.Collections.Generic;

namespace Shop {
    class Order { public long id; public Order previous; public string note; public Line line; }
    class Line { public int quantity; public double price; }

    static class Program {
        static readonly List<Order> orders = new List<Order>();

        static void Main(string[] args) {
            for (int i = 0, n = int.Parse(args[0]); i < n; i++)
                orders.Add(new Order {
                    id = i, note = "n" + i, previous = i > 0 ? orders[i / 2] : null,
                    line = new Line { quantity = i, price = 0.5 * i },
                });
            Workload.Serve();
        }
    }
}
