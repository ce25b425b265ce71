// What mods bring along, and the game does not know.
using System.Collections.Generic;

namespace Library {
    public class Store {
        public readonly List<byte[]> pages = new List<byte[]>();
    }
}
