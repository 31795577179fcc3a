// Much of the standard library, inlined many levels deep: a program with a great deal of DWARF.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <regex>
#include <sstream>
#include <unordered_map>
#include <vector>

namespace
{
struct Word {
	std::string text;
	int count;
};

std::vector<Word> count_words(const std::string &text, const std::regex &pattern)
{
	std::unordered_map<std::string, int> counts;
	std::vector<Word> words;

	for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end;
	     ++match)
		counts[match->str()]++;
	for (const auto &[word, count] : counts)
		words.push_back({ word, count });
	return words;
}
} // namespace

int main(int argc, char **argv)
{
	auto words = count_words(argv[0], std::regex(argv[argc - 1]));
	std::map<int, std::shared_ptr<std::ostringstream>> lines;

	std::stable_sort(words.begin(), words.end(),
			 [](const Word &a, const Word &b) { return a.text < b.text; });
	for (const Word &word : words) {
		auto &line = lines[word.count];

		if (!line)
			line = std::make_shared<std::ostringstream>();
		*line << word.text << ' ';
	}
	return static_cast<int>(lines.size());
}
