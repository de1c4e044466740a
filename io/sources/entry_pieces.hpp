#pragma once

#include "core/threads.hpp"
#include "io/sources/source.hpp"

namespace dspmv {

/// A share of a source's entries, cut into pieces that a thread reads at once. A stream is a single piece.
class EntryPieces {
 public:
  /// Is called by several threads at once. A long piece comes in several calls, all but the last by an unfinished task.
  template <WideScalar V>
  using Visitor = std::function<void(const Task& task, std::span<const Entry<V>> entries)>;

  /// A piece has about `piece_entries`.
  EntryPieces(const MatrixSource& source, Share share, Count piece_entries = cached_entries);

  [[nodiscard]] Count size() const { return pieces_; }

  /// The tasks are the pieces, in a loop of so many `stages`. It leaves out those that are not wanted.
  template <WideScalar V>
  Tally read(const Visitor<V>& visit, int stages,  // NOLINT(modernize-use-nodiscard): a second pass needs no tally
             const std::function<bool(Count piece)>& is_wanted = nullptr) const;

 private:
  const MatrixSource& source_;
  Share share_;
  Count piece_entries_;
  Count pieces_ = 1;
};

}  // namespace dspmv
