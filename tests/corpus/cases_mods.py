"""A game server with mods: whose leak it is, destroyed Unity objects, and the engine's memory."""

from corpus.case import Case
from mods import server

DESTROYED = "destroyed Unity object"


def game(orders, *words, **more):
    return Case(f"mods: {orders}", lambda mono: server.build(), kind="leak" if words else None,
                words=words, ready="ok", prepare=lambda fixture: fixture.ask(orders), **more)


CASES = [
    game("Shops log 6000", "Shops.Main.log", "assembly Shops"),
    game("Quests items 6000", "Quests.Main.seen", "assembly Quests"),
    game("Quests store 6000", "Library.Store.pages", "assembly Quests"),
    game("Shops subscribe 2000", "Game.Server.Tick", "assembly Shops"),
    game("Shops extend 6000", "Game.World.extensions", "assembly Shops"),
    game("Shops world 1, game items 6000", "assembly Assembly-CSharp, not to Shops"),
    game("Shops killed 200", DESTROYED, "Shops.Main.killed"),
    game("Quests scores 200", DESTROYED, "Quests.Main.scores"),
    game("Shops markers 200", DESTROYED, "Game.Server.Tick", "assembly Shops"),
    game("Quests closures 200", DESTROYED, "Game.Server.Tick", "assembly Quests"),
    game("Shops chain 200", DESTROYED, "Shops.Main.last"),
    game("Shops twice 200", DESTROYED, "Shops.Main.killed", "Shops.Main.marked"),
    game("Quests boss 1", DESTROYED, "Quests.Main.boss", "40.0 MiB"),
    game("game spawners 30", DESTROYED, "Game.Spawner.spawned"),
    game("Shops killed 5, Quests chain 3, Shops markers 4, Shops living 2000"),
    game("game garbage 2000, Shops watched 2000, loader locals 2000"),
    game("game stale 2000", note=[DESTROYED, "Game.Enemy.target"]),
    game("game assets 150, game textures 150", note=["Unity engine's", "no sign of a leak"]),
]
