#include <talweg/talweg.h>

const char *tw_version(void)
{
    return TALWEG_VERSION;
}
