// Seeded values of each kind that SQL has no type for. The program says how C# orders them.
using System;
using System.Linq;

enum Level : sbyte { Trace = -1, Info, Warning, Error, Fatal }
[Flags] enum Rights { Read = 1, Write = 2, Delete = 4 }

class Job {
    public int n;
    public DateTime when;
    public DateTimeOffset sent;
    public TimeSpan took;
    public TimeSpan? limit;
    public ulong id;
    public float ratio;
    public decimal price, account;
    public Level level;
    public Rights rights;
    public Guid key;
    public Version version;
    public string text;
}

class Balance { public decimal amount; }

class Order { public int id, parent; public string name; public DateTime utc, local; }

static class Jobs {
    static Order[] orders;
    static Job[] all;
    static Balance[] balances = { new Balance { amount = 1m / 3 }, new Balance { amount = 1m / 3 * 3 } };

    static Job Make(Random random, int n) {
        Func<long> ticks = () => random.Next(-3, 4) * (long)Math.Pow(10, random.Next(5, 15));
        var noon = new DateTime(2024, 2, 29, 12, 0, 0);
        return new Job {
            n = n,
            when = DateTime.SpecifyKind(noon.AddTicks(ticks()), (DateTimeKind)random.Next(3)),
            sent = new DateTimeOffset(noon.AddHours(random.Next(9)), TimeSpan.Zero)
                .ToOffset(TimeSpan.FromMinutes(30 * random.Next(-24, 25))),
            took = new TimeSpan(ticks()),
            limit = TimeSpan.FromHours(random.Next(300)),
            id = new ulong[] { 5, long.MaxValue, 9999999999999999998, 0xF000000000000000 }[n % 4]
                + (ulong)random.Next(4),
            ratio = random.Next(30) / 10f,
            price = random.Next(-20, 20) / 3m,
            account = 1234567890123456780m + random.Next(9),
            level = (Level)random.Next(-2, 6),
            rights = (Rights)random.Next(9),
            key = new Guid(random.Next(200), 0, 0, new byte[8]),
            version = new Version(1, random.Next(8, 12), random.Next(8, 12)),
            // These only look like spans and dates.
            text = new[] { "10.00:00:00", "2.00:00:00", "2024-01-01", "2024-01-01T00:00:00" }[n % 4],
        };
    }

    // For each job, how many different values of the field are smaller than its own.
    static string Ranks(string name) {
        var values = all.Select(typeof(Job).GetField(name).GetValue).ToList();
        var sorted = values.Distinct().OrderBy(each => each).ToList();
        return "[" + string.Join(", ", values.Select(each => sorted.IndexOf(each))) + "]";
    }

    static string AddOrders() {
        orders = Enumerable.Range(0, 50000)
            .Select(i => new Order {
                id = i, parent = i - 10, name = "order " + i,
                utc = new DateTime(2000, 1, 1, 0, 0, 0, DateTimeKind.Utc).AddDays(i),
                local = new DateTime(2000, 1, 1).AddDays(i),
            }).ToArray();
        return "0";
    }

    static void Main(string[] arguments) {
        var random = new Random(int.Parse(arguments[0]));
        all = Enumerable.Range(0, 60).Select(n => Make(random, n)).ToArray();
        Driver.Serve(request => request == "seconds"
            ? "[" + string.Join(", ", all.Select(job => job.took.Ticks + "e-7")) + "]"
            : request == "orders" ? AddOrders() : Ranks(request));
        GC.KeepAlive(balances);
    }
}
