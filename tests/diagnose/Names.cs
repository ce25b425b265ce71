// Classes whose names can be typed in several ways. Each has a count of its own.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;

class Ticket { }

namespace Acme.Shop {
    class Cart { public class Line { } }
    class Order { }
    class Ticket { }
    class Entry { }
    class Locale { }
    class NeverUsed { }
    class Unused<T> { }
    struct Price { public int cents; }
    class Box<T> {
        public static int made;
        public Box() { made++; }
        public class Lid<U> { }
    }
}

namespace Acme.Legacy {
    class Order { }
}

namespace Acme.Shop {
    static class Names {
        static readonly ArrayList kept = new ArrayList();

        static void Keep(int count, Func<object> make) {
            while (count-- > 0)
                kept.Add(make());
        }

        static Type Obfuscated(ModuleBuilder module, string name) {
            var type = module.DefineType(name, TypeAttributes.Public);
            type.DefineField("\u200B\uE000", typeof(byte[]), FieldAttributes.Public);
            type.DefineField("\u200C\u202E", typeof(ArrayList), FieldAttributes.Public | FieldAttributes.Static);
            return type.CreateType();
        }

        static void Hide() {
            var module = AppDomain.CurrentDomain
                .DefineDynamicAssembly(new AssemblyName("Vendor"), AssemblyBuilderAccess.Run).DefineDynamicModule("Vendor");
            Type guilty = Obfuscated(module, "\u200B\u206A\u202E"), innocent = Obfuscated(module, "\u200B\u206B\u202E");
            var items = new ArrayList { Activator.CreateInstance(innocent) };
            innocent.GetField("\u200C\u202E").SetValue(null, items);
            for (int i = 0; i < 3000; i++) {
                object item = Activator.CreateInstance(guilty);
                guilty.GetField("\u200B\uE000").SetValue(item, new byte[2048]);
                items.Add(item);
            }
        }

        static void Main() {
            Keep(1, () => new global::Ticket());
            Keep(2, () => new Ticket());
            Keep(3, () => new Cart());
            Keep(4, () => new Cart.Line());
            Keep(5, () => new Order());
            Keep(6, () => new Legacy.Order());
            Keep(7, () => new Entry());
            Keep(8, () => new Locale());
            Keep(9, () => new Box<string>());
            Keep(10, () => new Box<int>());
            Keep(11, () => new Box<int?>());
            Keep(12, () => new Box<Price?>());
            Keep(13, () => new Box<Cart>());
            Keep(14, () => new Box<int>.Lid<Cart>());
            Keep(15, () => new Dictionary<string, Cart> { { "", null } });
            Keep(16, () => new Box<List<string>[]>());
            Keep(17, () => new short[1, 1]);
            Keep(18, () => new short[1][,]);
            Keep(19, () => new short[1, 1][]);
            Keep(20, () => new Cart[1][,]);
            Keep(21, () => new decimal?[1]);
            Hide();
            Console.WriteLine("ready");
            Console.ReadLine();
        }
    }
}
