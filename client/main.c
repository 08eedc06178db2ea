#include "host/program.h"

int main(int argc, char **argv)
{
    return tlscost_host_main(TLSCOST_CLIENT, argc, argv);
}
