//===- TidyScope.cpp - Keeps clang-tidy to our own declarations -----------===//
//
// The first check that asks a node for its parent makes Clang walk every
// declaration of the precompiled header, which is most of the time that a file
// takes. This plugin's one "check" leaves system headers out of that walk.
//
//===----------------------------------------------------------------------===//

#include "clang-tidy/ClangTidyCheck.h"
#include "clang-tidy/ClangTidyModule.h"

using namespace clang;
using namespace clang::ast_matchers;

namespace {

struct ScopeCheck : tidy::ClangTidyCheck {
  using ClangTidyCheck::ClangTidyCheck;

  void registerMatchers(MatchFinder *finder) override {
    finder->addMatcher(translationUnitDecl(), this);
  }

  void check(const MatchFinder::MatchResult &result) override {
    std::vector<Decl *> own;
    for (Decl *decl : result.Context->getTranslationUnitDecl()->noload_decls())
      if (!result.SourceManager->isInSystemHeader(decl->getLocation()))
        own.push_back(decl);
    result.Context->setTraversalScope(own);
  }
};

struct ScopeModule : tidy::ClangTidyModule {
  void addCheckFactories(tidy::ClangTidyCheckFactories &factories) override {
    factories.registerCheck<ScopeCheck>("lanewise-scope");
  }
};

} // namespace

static tidy::ClangTidyModuleRegistry::Add<ScopeModule>
    registration("lanewise", "Keeps the checks to Lanewise's own code");
