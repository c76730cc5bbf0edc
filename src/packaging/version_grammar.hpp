#pragma once

#include "base/grammar.hpp"

// PEP 440's syntax, with every spelling that it allows.
namespace wg::version_grammar {

struct Number : peg::plus<peg::digit> {};
struct Separator : peg::opt<peg::one<'-', '_', '.'>> {};
template <class Digits>
struct OptionalNumber : peg::seq<Separator, peg::opt<Digits>> {};

struct Epoch : peg::seq<Number, peg::one<'!'>> {};
struct ReleasePart : Number {};
struct Release : peg::list<ReleasePart, peg::one<'.'>> {};

struct PreLabel : peg::sor<TAO_PEGTL_ISTRING("alpha"), TAO_PEGTL_ISTRING("a"), TAO_PEGTL_ISTRING("beta"),
                           TAO_PEGTL_ISTRING("b"), TAO_PEGTL_ISTRING("preview"), TAO_PEGTL_ISTRING("pre"),
                           TAO_PEGTL_ISTRING("c"), TAO_PEGTL_ISTRING("rc")> {};
struct PreNumber : Number {};
struct Pre : peg::seq<Separator, PreLabel, OptionalNumber<PreNumber>> {};

struct PostLabel : peg::sor<TAO_PEGTL_ISTRING("post"), TAO_PEGTL_ISTRING("rev"), TAO_PEGTL_ISTRING("r")> {};
struct PostNumber : Number {};
struct Post
    : peg::sor<peg::seq<peg::one<'-'>, PostNumber>, peg::seq<Separator, PostLabel, OptionalNumber<PostNumber>>> {};

struct DevLabel : TAO_PEGTL_ISTRING("dev") {};
struct DevNumber : Number {};
struct Dev : peg::seq<Separator, DevLabel, OptionalNumber<DevNumber>> {};

struct LocalPart : peg::plus<peg::alnum> {};
struct Local : peg::seq<peg::one<'+'>, peg::list<LocalPart, peg::one<'-', '_', '.'>>> {};

struct Whole : peg::seq<peg::opt<peg::one<'v', 'V'>>, peg::opt<Epoch>, Release, peg::opt<Pre>, peg::opt<Post>,
                        peg::opt<Dev>, peg::opt<Local>, peg::eof> {};

}  // namespace wg::version_grammar
