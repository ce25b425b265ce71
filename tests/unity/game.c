// Stands for a Unity player's executable, which does nothing but call UnityPlayer.so.
int player_main(int argc, char **argv);

int main(int argc, char **argv)
{
    return player_main(argc, argv);
}
