/*
 * sanitizer_start.c
 *		A library that starts AddressSanitizer before any other library's constructor runs.
 *
 * Otherwise the first malloc starts it.  In the server that comes from within bindtextdomain,
 * whose lock the start then takes again and spoils, so that a later setlocale hangs.
 */
extern void __asan_init(void);

__attribute__((constructor)) static void
start_sanitizer(void)
{
	__asan_init();
}
