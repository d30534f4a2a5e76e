#include "analyzer/frontend/Outline.h"

#include <clang/Basic/IdentifierTable.h>

namespace kcheck::frontend {
namespace {

using namespace clang::tok;

class Outliner {
public:
  explicit Outliner(llvm::ArrayRef<clang::Token> tokens) : tokens(tokens) {}

  std::vector<OutlinedDeclaration> run() const {
    std::vector<OutlinedDeclaration> declarations;
    // For each open scope, whether it is a namespace.
    llvm::SmallVector<bool> scopes;
    for (size_t at = 0; at < tokens.size();) {
      if (is(at, r_brace) && !scopes.empty()) {
        scopes.pop_back();
        ++at;
      } else if (const size_t inside = afterScopeHead(at); inside != at) {
        scopes.push_back(!is(at, kw_extern));
        at = inside;
      } else if (tokens[at].isAnnotation()) {
        ++at;
      } else {
        declarations.push_back(declarationAt(at, !llvm::is_contained(scopes, true)));
        at = declarations.back().end;
      }
    }
    return declarations;
  }

private:
  template <class... Kinds>
  bool is(size_t at, Kinds... kinds) const {
    return at < tokens.size() && (tokens[at].is(kinds) || ...);
  }

  llvm::StringRef nameAt(size_t at) const {
    return is(at, identifier) ? tokens[at].getIdentifierInfo()->getName() : "";
  }

  /// Past a token, or past all that it brackets; past the last token if the bracket stays open.
  size_t after(size_t at) const {
    for (int depth = 0; at < tokens.size();) {
      depth += int(is(at, l_paren, l_square, l_brace)) - int(is(at, r_paren, r_square, r_brace));
      ++at;
      if (depth <= 0)
        return at;
    }
    return tokens.size() + 1;
  }

  size_t afterAttributes(size_t at) const {
    while (is(at, kw___attribute, kw_alignas) || (is(at, l_square) && is(at + 1, l_square)))
      at = after(is(at, l_square) ? at : at + 1);
    return at;
  }

  size_t afterTemplateArguments(size_t start) const {
    int depth = 0;
    for (size_t at = start; is(start, less) && at < tokens.size() && !is(at, semi, l_brace);
         at = after(at)) {
      depth += is(at, less)                    ? 1
               : is(at, greater)               ? -1
               : is(at, greatergreater)        ? -2
               : is(at, greatergreatergreater) ? -3
                                               : 0;
      if (depth <= 0)
        return at + 1;
    }
    return start;
  }

  /// Past `namespace NAME {` or `extern "C" {`, if that is what stands here.
  size_t afterScopeHead(size_t start) const {
    if (is(start, kw_extern) && is(start + 1, string_literal) && is(start + 2, l_brace))
      return start + 3;
    size_t at = start + is(start, kw_inline);
    if (!is(at, kw_namespace))
      return start;
    while (at < tokens.size() && !is(at, l_brace, semi))
      at = after(at);
    return is(at, l_brace) ? at + 1 : start;
  }

  /// Whether what follows a closing brace belongs to the same declaration.
  bool continuesAt(size_t at) const {
    at = afterAttributes(at);
    return is(at, semi, comma, l_brace, l_paren, star, amp, period, kw_catch) ||
           (is(at, identifier) && is(afterAttributes(at + 1), semi, comma, l_square, equal));
  }

  size_t endOf(size_t at) const {
    while (at < tokens.size() && !is(at, semi)) {
      const bool wasBraces = is(at, l_brace, r_brace);
      at = after(at);
      if (wasBraces && !continuesAt(at))
        return at;
    }
    return at + 1;
  }

  void addEnumerators(size_t brace, OutlinedDeclaration &declaration) const {
    for (size_t at = brace + 1; at < declaration.end && !is(at, r_brace); at = after(at))
      if (is(at, identifier) && is(at - 1, l_brace, comma))
        declaration.names.push_back(nameAt(at));
  }

  /// What stands outside a declaration's brackets.
  struct Head {
    bool isEnum = false, isOperator = false, hasParameters = false;
    /// Of a class template in a namespace, which a library may look up.
    bool isSpecialisation = false;
    /// Whether device code can use it, or depend on its body.
    bool servesDevice = false;
    size_t lastBrace = 0;
  };

  void readAttribute(size_t begin, OutlinedDeclaration &declaration, Head &head) const {
    for (size_t at = begin, end = after(begin + 1); at < end; ++at) {
      declaration.isKernel |= nameAt(at) == "global";
      head.servesDevice |=
          llvm::is_contained({"global", "device", "constant", "shared"}, nameAt(at));
    }
  }

  Head readHead(OutlinedDeclaration &declaration, bool isGlobal) const {
    Head head;
    // Initialisers and lists of bases declare nothing.
    bool declares = true;
    for (size_t at = declaration.begin; at < declaration.end;) {
      size_t next = after(at);
      head.isEnum |= is(at, kw_enum);
      head.isOperator |= is(at, kw_operator);
      head.servesDevice |= is(at, kw_constexpr, kw_consteval, kw_auto);
      if (is(at, kw___attribute)) {
        readAttribute(at, declaration, head);
        next = after(at + 1);
      } else if (is(at, kw_template, identifier)) {
        next = afterTemplateArguments(at + 1);
        if (const size_t follower = afterAttributes(next);
            declares && is(at, identifier) &&
            (is(follower, l_paren, l_square, l_brace, equal, semi, comma, colon) ||
             nameAt(follower) == "final")) {
          declaration.names.push_back(nameAt(at));
          head.hasParameters |= is(follower, l_paren);
          head.isSpecialisation |= next != at + 1 && is(follower, l_brace, colon) &&
                                   (!isGlobal || is(at - 1, coloncolon));
        }
      } else if (is(at, l_paren) && is(at + 1, star, amp) && is(at + 2, identifier)) {
        declaration.names.push_back(nameAt(at + 2));
      } else if (is(at, l_brace)) {
        head.lastBrace = at;
        if (head.isEnum)
          addEnumerators(at, declaration);
      }
      declares = is(at, comma, l_brace) || (declares && !is(at, equal, colon));
      at = next;
    }
    return head;
  }

  OutlinedDeclaration declarationAt(size_t begin, bool isGlobal) const {
    const size_t end = endOf(begin);
    OutlinedDeclaration declaration{.begin = begin, .end = std::min(end, tokens.size())};
    const Head head = readHead(declaration, isGlobal);
    const bool isHostFunction = head.hasParameters && head.lastBrace && !head.servesDevice &&
                                is(declaration.end - 1, r_brace);
    declaration.hostBody = isHostFunction ? head.lastBrace : declaration.end;
    declaration.isPlainGlobal = isGlobal && !head.hasParameters && !head.lastBrace &&
                                !head.servesDevice && !is(begin, kw_template);
    declaration.actsUnnamed =
        end > tokens.size() || head.isSpecialisation || (head.isOperator && head.servesDevice);
    return declaration;
  }

  llvm::ArrayRef<clang::Token> tokens;
};

} // namespace

std::vector<OutlinedDeclaration> outline(llvm::ArrayRef<clang::Token> tokens) {
  return Outliner(tokens).run();
}

} // namespace kcheck::frontend
