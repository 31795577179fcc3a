// Spends its time in a C++ method, a C++ function and a C function whose name could be a type's.
#define BUSY                                 \
	for (long i = 0; i < 100000000; i++) \
	__asm__ volatile("" : "+r"(i))

namespace shop
{
template <typename Item> struct Basket {
	__attribute__((noipa)) void weigh(const Item &) const
	{
		BUSY;
	}
};
} // namespace shop

__attribute__((noipa)) void order(int)
{
	BUSY;
}

extern "C" __attribute__((noipa)) void f()
{
	BUSY;
}

int main()
{
	shop::Basket<double>().weigh(1);
	order(1);
	f();
}
