#include "cuda/rewrite/pieces.h"

namespace jitprobe::rewrite {

Pieces& Pieces::refer_to(std::string_view bytes) {
  if (!bytes.empty()) views_.push_back(bytes);
  size_ += bytes.size();
  return *this;
}

Pieces& Pieces::add(std::string bytes) {
  return refer_to(*owned_.emplace_back(std::make_shared<const std::string>(std::move(bytes))));
}

Pieces& Pieces::add(const Pieces& other) {
  owned_.insert(owned_.end(), other.owned_.begin(), other.owned_.end());
  for (const std::string_view view : other.views_) refer_to(view);
  return *this;
}

Pieces& Pieces::add_zeros(uint64_t count) {
  static const std::string zeros(size_t{1} << 16U, '\0');
  for (; count != 0; count -= views_.back().size())
    refer_to(std::string_view(zeros).substr(0, count));
  return *this;
}

Pieces& Pieces::pad_to_multiple_of(uint64_t alignment) {
  return add_zeros(aligned_up(size_, alignment) - size_);
}

std::string Pieces::joined() const {
  std::string whole;
  whole.reserve(size_);
  for (const std::string_view view : views_) whole += view;
  return whole;
}

void Splices::replace(uint64_t offset, uint64_t size, Pieces content) {
  original_.part(offset, size, "a part to rewrite");
  // Unsigned arithmetic wraps, so a loss adds up as well as a gain.
  if (content.size() != size) shifts_.emplace_back(offset + size, content.size() - size);
  by_range_.emplace(std::pair(offset, size), std::move(content));
}

uint64_t Splices::new_offset(uint64_t offset) const {
  uint64_t shifted = offset;
  for (const auto& [end, growth] : shifts_) shifted += end <= offset ? growth : 0;
  return shifted;
}

Pieces Splices::result() const {
  Pieces whole;
  uint64_t done = 0;
  for (const auto& [range, content] : by_range_) {
    const auto [offset, size] = range;
    if (offset < done) original_.fail(offset, "two parts of the file overlap");
    whole.refer_to(original_.text().substr(done, offset - done)).add(content);
    done = offset + size;
  }
  return whole.refer_to(original_.text().substr(done));
}

}  // namespace jitprobe::rewrite
