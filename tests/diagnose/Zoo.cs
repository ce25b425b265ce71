// Objects of related, nested and generic classes. It prints how the runtime spells each class.
using System;
using System.Collections.Generic;

namespace Zoo {
    abstract class Animal { }
    class Cat : Animal { public byte[] food = new byte[1000]; }
    class Lion : Cat { }
    class Dodo : Animal { }

    class Cage<T> {
        public class Door<U> { }
    }

    static class Keeper {
        public class Badge { }

        static readonly Lion king = new Lion();
        static readonly List<object> kept = new List<object> {
            new Cat(), new Cat(), new Badge(), new Cage<Cat>(), new Cage<Lion[]>(), new Cage<Cat>[1],
            new Cage<int[,]>.Door<List<Badge>>(), new Dictionary<Cat, Badge>(),
        };

        static void Main() {
            GC.KeepAlive(king);
            GC.KeepAlive(typeof(Dodo));
            foreach (var each in kept)
                Console.WriteLine("{0}\t{1}", each.GetType(), each.GetType().FullName);
            Console.WriteLine("ready");
            Console.ReadLine();
        }
    }
}
