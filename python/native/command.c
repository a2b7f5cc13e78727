/*===- command.c - Starts a tool that lives in the library --------*- C -*-===*/

int LANEWISE_MAIN(int argc, char **argv);

int main(int argc, char **argv) { return LANEWISE_MAIN(argc, argv); }
