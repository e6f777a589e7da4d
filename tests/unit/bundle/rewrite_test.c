#include "model/stack_rewrite.h"

#include "support/reading.h"
#include "symbols/demangle.h"

/* A function called "inl…" stands for one that was inlined into its caller. */
static void mark_inlined(void *pool, frame_id id, frame_list *out) {
    struct frame frame = *pool_frame(pool, id);
    frame.flags = bytes_starts_with(bytes_of(pool_function(pool, frame.function)), "inl") ? FRAME_INLINED : 0;
    vec_push(out, pool_add_frame(pool, frame));
}

static struct profile *profile_of(struct pool *pool, const char *stack, const char *drop, const char *keep) {
    struct profile *profile = profile_new(pool);
    profile_add_type(profile, "samples", "count");
    profile_add_sample(profile, test_stack(pool, stack), 0, &(int64_t){1});
    stack_rewrite_frames(profile, mark_inlined, pool);
    profile->drop_frames = pool_add_string(pool, bytes_of(drop));
    profile->keep_frames = pool_add_string(pool, bytes_of(keep));
    return profile;
}

static void frames_are_dropped_as_pprof_drops_them(void **state) {
    static const struct {
        const char *stack, *drop, *keep, *left;
    } cases[] = {
        {"main;work;malloc;mmap", "malloc|free", "", "main;work 1\n"},
        {"main;xmalloc;malloc2", "malloc|free", "", "main;xmalloc;malloc2 1\n"},
        {"rt.start;rt.main;main;rt.new;rt.grow", "rt\\..*", "", "rt.start;rt.main;main 1\n"},
        {"main;rt.call;work;rt.new", "rt\\..*", "rt\\.call", "main;rt.call;work 1\n"},
        {"main;work", "", "main", "main;work 1\n"},
        {"main;.malloc(unsigned long)", "malloc", "", "main 1\n"},
        {"main;(anonymous namespace)::F::operator()(int)", ".*::F::operator\\(\\)", "", "main 1\n"},
        {"main;work;inl_a;inl_b;inl_c;leaf", "inl_b", "", "main;work;inl_a 1\n"},
        {"main;inl_a;work", "inl_a", "", "main;work 1\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(pool) pool = pool_new();
        AUTO(profile) profile = profile_of(pool, cases[i].stack, cases[i].drop, cases[i].keep);
        assert_ok(stack_rewrite_prune(profile));
        assert_string_equal(reading_samples(profile), cases[i].left);
    }
}

static void a_pattern_that_is_wrong_drops_nothing(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = profile_of(pool, "main;malloc", "malloc|[", "");
    assert_fails_with(stack_rewrite_prune(profile), "were kept");
    assert_string_equal(reading_samples(profile), "main;malloc 1\n");
}

static void names_are_demangled(void **state) {
    static const char *const names[][2] = {
        {"_ZN4shop4Cart3addERKSsi", "shop::Cart::add"},
        {"_ZNSt6vectorIiSaIiEE5clearEv.part.0", "std::vector<int, std::allocator<int> >::clear"},
        {"_Znwm@@GLIBCXX_3.4", "operator new"},
        {"_Znwm@plt", "operator new@plt"},
        {"cfree@GLIBC_2.2.5", "cfree"},
        {"_ZN4shop4cart3add17h0123456789abcdefE", "shop::cart::add"},
        {"_RNvNtCs1234_4shop4cart3add", "shop::cart::add"},
        {"_$LT$shop..Cart$u20$as$u20$Drop$GT$::drop::h0123456789abcdef", "<shop::Cart as Drop>::drop"},
        {"LazyCompile:f /node_modules/@scope/a.js:1", "LazyCompile:f /node_modules/@scope/a.js:1"},
        {"_start", "_start"},
        {"_Z", "_Z"},
        {"i", "i"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_BUFFER name = {0};
        demangle_name(&name, names[i][0]);
        assert_string_equal(buffer_text(&name), names[i][1]);
    }
}

static void a_name_that_would_explode_stays_mangled(void **state) {
    AUTO_BUFFER mangled = {0};
    buffer_add_text(&mangled, "_Z1fI1AIiiE");
    for (const char *earlier = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *earlier; earlier++)
        buffer_printf(&mangled, "S0_IS%c_S%c_E", *earlier, *earlier);
    buffer_add_text(&mangled, "Evv");
    AUTO_BUFFER name = {0};
    demangle_name(&name, buffer_text(&mangled));
    assert_string_equal(buffer_text(&name), buffer_text(&mangled));
}

static void only_linker_names_are_demangled(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = profile_of(pool, "main;_Z4workv", "", "");
    demangle_profile(profile);
    assert_string_equal(reading_samples(profile), "main;_Z4workv 1\n");
    profile->mangled_names = true;
    demangle_profile(profile);
    assert_string_equal(reading_samples(profile), "main;work 1\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_are_dropped_as_pprof_drops_them),
        cmocka_unit_test(a_pattern_that_is_wrong_drops_nothing),
        cmocka_unit_test(names_are_demangled),
        cmocka_unit_test(a_name_that_would_explode_stays_mangled),
        cmocka_unit_test(only_linker_names_are_demangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
