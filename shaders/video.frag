// Planar YUV to the screen. The host defines DEEP, GRAY, HLG and PQ as 0 or 1.
uniform highp sampler2D planes; // luma, with the two chroma planes side by side under it
uniform vec2 luma_size, chroma_size;
uniform vec4 part; // the luma coordinates of the viewport's top left and bottom right corners
uniform float v_left;
uniform vec4 chroma_place; // scale and offset from luma coordinates
uniform mat3 to_rgb;
uniform vec3 zero; // the samples of black
in vec2 position;
out vec4 color;

#if DEEP
float texel(vec2 at)
{
    return dot(texelFetch(planes, ivec2(at), 0).rg, vec2(255.0, 255.0 * 256.0));
}
#endif

float read_plane(vec2 at, vec2 size, vec2 corner)
{
    at = clamp(at, vec2(0.5), size - 0.5);
#if DEEP
    // The hardware would blend the low and the high bytes apart, and round each.
    vec2 low = floor(at - 0.5), share = at - 0.5 - low;
    vec2 high = min(low + 1.0, size - 1.0) + corner;
    low += corner;
    return mix(mix(texel(low), texel(vec2(high.x, low.y)), share.x),
               mix(texel(vec2(low.x, high.y)), texel(high), share.x), share.y);
#else
    return textureLod(planes, (at + corner) / vec2(textureSize(planes, 0)), 0.0).r * 255.0;
#endif
}

// The same curve as engine/media/convert.c.
vec3 tone_map(vec3 signal)
{
#if PQ
    vec3 root = pow(signal, vec3(1.0 / 78.84375));
    vec3 light = pow(max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root),
                     vec3(1.0 / 0.1593017578)) * (10000.0 / 203.0);
#else
    vec3 scene = mix(signal * signal / 3.0,
                     (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12.0,
                     step(0.5, signal));
    vec3 light = pow(scene, vec3(1.2)) * (1000.0 / 203.0);
#endif
    light = max(light * mat3(1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006,
                             1.1187), 0.0);
    float peak = max(light.r, max(light.g, light.b));
    return pow(light * (peak > 0.5 ? (1.0 - 0.25 / peak) / peak : 1.0), vec3(1.0 / 2.2));
}

void main()
{
    vec2 at = part.xy + position * (part.zw - part.xy);
    vec3 samples = vec3(read_plane(at, luma_size, vec2(0.0)), zero.yz);
#if !GRAY
    at = at * chroma_place.xy + chroma_place.zw;
    samples.y = read_plane(at, chroma_size, vec2(0.0, luma_size.y));
    samples.z = read_plane(at, chroma_size, vec2(v_left, luma_size.y));
#endif
    vec3 rgb = clamp(to_rgb * (samples - zero), 0.0, 1.0);
#if HLG || PQ
    rgb = tone_map(rgb);
#endif
    color = vec4(rgb, 1.0);
}
