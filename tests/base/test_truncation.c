#include <sys/mman.h>

#include "base/truncation.h"
#include "support/unit.h"

TEST(what_is_gone_of_a_mapped_file_reads_as_zeros)
{
	const off_t page = getpagesize();
	AUTO_CLOSE const int fd = memfd_create("shrinks", 0);

	assert_int_equal(pwrite(fd, "a", 1, 0), 1);
	assert_int_equal(pwrite(fd, "b", 1, 2 * page), 1);

	const volatile char *bytes = mmap(NULL, 3 * page, PROT_READ, MAP_PRIVATE, fd, 0);

	assert_int_equal(bytes[2 * page], 'b');
	survive_truncated_files();
	assert_int_equal(ftruncate(fd, 1), 0);
	assert_int_equal(bytes[2 * page], 0);
	assert_int_equal(bytes[0], 'a');
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_gone_of_a_mapped_file_reads_as_zeros),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
