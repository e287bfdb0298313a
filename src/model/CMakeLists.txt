ebb_room(model LIBS fmt::fmt tl::expected Threads::Threads)
